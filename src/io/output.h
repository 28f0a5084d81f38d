// Result files. Each appears whole or not at all, and earlier ones are replaced only by request.
#pragma once

#include <relugd/relugd.h>

#include <limits.h>
#include <stdio.h>

// Before any long work: makes the folder, and refuses it unless each of the files, a list that
// ends with null, can be written there, with room for `bytes`.
rgd_status rgd_prepare_folder(const char *folder, const char *const *names, double bytes,
                              bool force, rgd_error *error);
rgd_status rgd_prepare_file(const char *path, bool force, rgd_error *error);

// Makes the folder, and keeps other relugd commands out of it until *lock is closed.
rgd_status rgd_lock_folder(const char *folder, int *lock, rgd_error *error);

void rgd_remove_files(const char *folder, const char *const *names);

// Write to `stream`, which is a hidden file until the commit.
typedef struct {
    FILE *stream;
    char path[PATH_MAX], draft[PATH_MAX];
} rgd_file;

// With no folder, `name` is the whole path.
rgd_status rgd_file_begin(rgd_file *file, const char *folder, const char *name, rgd_error *error);
// Also reports any failure of the writes before it.
rgd_status rgd_file_commit(rgd_file *file, rgd_error *error);
// Harmless on a file that is zeroed, committed, or failed to begin.
void rgd_file_abandon(rgd_file *file);
