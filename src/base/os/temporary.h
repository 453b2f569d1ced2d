// A private folder under TMPDIR, or else under /tmp.
#ifndef WS_BASE_OS_TEMPORARY_H
#define WS_BASE_OS_TEMPORARY_H

// Its absolute path, or NULL if none can be made.
char *ws_temporary_folder_create(void);

// With all that it holds. Frees the path, which may be NULL.
void ws_temporary_folder_remove(char *path);

#endif
