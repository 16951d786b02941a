#include "store/stacks.h"

/* Well past the depth at which the hash runs out of bits; bounds a walk through a damaged trie. */
#define MOST_LEVELS 64

static uint64_t key_bits(struct rec_stack_key key)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &key, sizeof bits);
    return bits;
}

static uint32_t hash_stack(struct rec_stack_key key, const rec_frame *frames)
{
    uint64_t hash = key_bits(key);
    for (unsigned i = 0; i < key.depth; i++)
        hash = hash_add(hash, frames[i]);
    return (uint32_t)(hash >> 32);
}

static bool is_same(const struct rec_stack *stack, struct rec_stack_key key,
                    const rec_frame *frames)
{
    if (!stack || key_bits(stack->key) != key_bits(key))
        return false;
    for (unsigned i = 0; i < key.depth; i++)
        if (stack->frames[i] != frames[i])
            return false;
    return true;
}

static struct rec_stack *intern(struct arena *arena, struct rec_thread *thread,
                                struct rec_stack_key key, const rec_frame *frames,
                                rec_offset *offset)
{
    size_t size = sizeof(struct rec_stack) + key.depth * sizeof *frames;
    uint32_t hash = hash_stack(key, frames), path = hash;
    rec_offset *slot = &thread->trie[path % REC_TRIE_WIDTH];
    for (unsigned level = 0; level < MOST_LEVELS; level++) {
        *offset = LOAD(*slot);
        struct rec_stack *node = ARENA_AT(arena, struct rec_stack, *offset);
        if (!node)
            break;
        if (node->hash == hash && is_same(arena_at(arena, *offset, size), key, frames))
            return node;
        path >>= REC_TRIE_BITS;
        slot = &node->trie[path % REC_TRIE_WIDTH];
    }

    enum arena_need need = key.depth > 1 ? ARENA_DETAIL : ARENA_ESSENTIAL;
    struct rec_stack *stack = arena_allocate(arena, size, need, offset);
    if (!stack)
        return NULL;
    stack->hash = hash;
    stack->key = key;
    for (unsigned i = 0; i < key.depth; i++)
        stack->frames[i] = frames[i];
    stack->next = thread->stacks;
    STORE(thread->stacks, *offset);
    STORE(*slot, *offset);
    return stack;
}

struct rec_stack *stacks_intern(struct arena *arena, struct rec_thread *thread,
                                struct rec_stack_key key, const rec_frame *frames,
                                rec_offset *offset)
{
    struct rec_stack *stack = intern(arena, thread, key, frames, offset);
    if (stack || key.depth == 1)
        return stack;
    key.depth = 1;
    key.end = REC_END_FULL;
    return intern(arena, thread, key, frames, offset);
}
