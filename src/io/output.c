#include "io/output.h"

#include "base/error.h"
#include "base/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool name_file(rgd_file *file, const char *folder, const char *name) {
    snprintf(file->path, sizeof file->path, "%s%s%s", folder ? folder : "", folder ? "/" : "",
             name);
    const char *base = basename(file->path);
    const int length = snprintf(file->draft, sizeof file->draft, "%.*s.%s.%d.part",
                                (int)(base - file->path), file->path, base, gettid());
    errno = ENAMETOOLONG;
    return length < (int)sizeof file->draft;
}

rgd_status rgd_file_begin(rgd_file *file, const char *folder, const char *name, rgd_error *error) {
    file->stream = name_file(file, folder, name) ? fopen(file->draft, "we") : nullptr;
    if (!file->stream)
        return RGD_FAIL(error, RGD_FAILURE, "cannot write %.300s: %s", file->path, strerror(errno));
    return RGD_OK;
}

rgd_status rgd_file_commit(rgd_file *file, rgd_error *error) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    written = written && fsync(fileno(file->stream)) == 0 && rename(file->draft, file->path) == 0;
    const int cause = errno;
    rgd_file_abandon(file);
    if (!written)
        return RGD_FAIL(error, RGD_FAILURE, "cannot write %.300s: %s", file->path, strerror(cause));
    return RGD_OK;
}

void rgd_file_abandon(rgd_file *file) {
    if (!file->stream)
        return;
    fclose(file->stream);
    unlink(file->draft);
    file->stream = nullptr;
}

// Trying it is the only test that holds for root, read-only mounts and network disks alike.
static rgd_status try_writing(const char *folder, const char *name, bool force, rgd_error *error) {
    rgd_file file;
    rgd_error reason;
    if (rgd_file_begin(&file, folder, name, &reason) != RGD_OK)
        return RGD_REFUSE(error, "%s; choose another path", reason.message);
    rgd_file_abandon(&file);
    struct stat existing;
    if (stat(file.path, &existing) != 0)
        return RGD_OK;
    if (!S_ISREG(existing.st_mode))
        return RGD_REFUSE(error, "%s is not a plain file; choose another path", file.path);
    if (!force)
        return RGD_REFUSE(error, "%s exists; choose another path, or add --force to replace it",
                          file.path);
    return RGD_OK;
}

// Makes each folder that the path names before a slash.
static rgd_status make_parents(const char *path, rgd_error *error) {
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return RGD_REFUSE(error, "cannot make the folder %.300s: %s; choose another path",
                              folder, strerror(errno));
    }
    return RGD_OK;
}

static rgd_status make_folder(const char *folder, rgd_error *error) {
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/", folder);
    return make_parents(inside, error);
}

rgd_status rgd_lock_folder(const char *folder, int *lock, rgd_error *error) {
    RGD_TRY(make_folder(folder, error));
    *lock = open(folder, O_RDONLY | O_CLOEXEC);
    // A process that has just been killed keeps its lock while it gives its memory back.
    for (int tries = 0; tries < 60; tries++) {
        // Any other failure is a disk without locks, or will show when the files are tried.
        if (*lock < 0 || flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return RGD_OK;
        usleep(50000);
    }
    return RGD_REFUSE(
        error, "another relugd is writing to %.300s: wait for it, or choose another path", folder);
}

void rgd_remove_files(const char *folder, const char *const *names) {
    for (rgd_file file; *names; names++)
        if (name_file(&file, folder, *names))
            unlink(file.path);
}

rgd_status rgd_prepare_file(const char *path, bool force, rgd_error *error) {
    RGD_TRY(make_parents(path, error));
    return try_writing(nullptr, path, force, error);
}

rgd_status rgd_prepare_folder(const char *folder, const char *const *names, double bytes,
                              bool force, rgd_error *error) {
    RGD_TRY(make_folder(folder, error));
    for (; *names; names++)
        RGD_TRY(try_writing(folder, *names, force, error));
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0) // some network disks do not say
        return RGD_OK;
    const double room = (double)disk.f_bavail * (double)disk.f_frsize;
    if (bytes > room)
        return RGD_REFUSE(error, "the results need %s, and %s has %s free; choose another path",
                          rgd_size(bytes).text, folder, rgd_size(room).text);
    return RGD_OK;
}
