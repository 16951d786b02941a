// Templates, lambdas and private functions, which an optimizer inlines many levels deep.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#ifdef SECOND_UNIT
#define tally tally_again
#endif

namespace
{
struct Word {
    std::string text;
    int count;
};
} // namespace

static bool precedes(const Word &a, const Word &b)
{
    return a.count != b.count ? a.count > b.count : a.text < b.text;
}

int tally(int count, char **texts)
{
    std::unordered_map<std::string, int> counts;
    std::map<int, std::vector<int>> by_length;
    for (int i = 0; i < count; i++)
        by_length[counts[texts[i]]++].push_back(i);
    std::vector<Word> words;
    for (const auto &pair : counts)
        words.push_back({pair.first, pair.second});
    std::sort(words.begin(), words.end(),
              [](const Word &a, const Word &b) { return precedes(a, b); });
    return std::printf("%s %zu\n", words.at(0).text.c_str(), by_length.size());
}

#ifndef SECOND_UNIT
int tally_again(int count, char **texts);

int main(int argc, char **argv)
{
    return tally(argc, argv) != tally_again(argc, argv);
}
#endif
