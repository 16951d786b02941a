/* Where to look for the files of a profile that was taken elsewhere. */
#ifndef STIPPLE_SEARCH_H
#define STIPPLE_SEARCH_H

/* All zeros means this machine's own paths. */
struct search {
    char *sysroot;  /* the root of the other machine's tree, or NULL */
    char **folders; /* that hold binaries or debug files; NULL, or ends in NULL */
};

#endif
