/* Files that the build puts inside the program, so that it works from anywhere: the headers that
 * generated code includes, and the shipped models. */
#ifndef BNN_TOOLCHAIN_EMBEDDED_H
#define BNN_TOOLCHAIN_EMBEDDED_H

typedef struct {
    const char *path; /* in the source tree */
    const char *text;
} embedded_file;

extern const embedded_file embedded_files[]; /* ends with a NULL path */

#endif
