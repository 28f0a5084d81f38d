#include "io/archive.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

constexpr uint64_t FNV_START = 0xcbf29ce484222325;

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static void put_bytes(rgd_archive_writer *writer, const void *bytes, size_t count) {
    writer->hash = hash_bytes(writer->hash, bytes, count);
    if (count > 0)
        fwrite(bytes, 1, count, writer->file.stream);
}

rgd_status rgd_archive_begin(rgd_archive_writer *writer, const char *path, json_t *header,
                             rgd_error *error) {
    char *line = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    if (!line)
        return RGD_NO_MEMORY(error);
    writer->hash = FNV_START;
    const rgd_status status = rgd_file_begin(&writer->file, nullptr, path, error);
    if (status == RGD_OK) {
        put_bytes(writer, line, strlen(line));
        put_bytes(writer, "\n", 1);
    }
    free(line);
    return status;
}

void rgd_archive_put(rgd_archive_writer *writer, const double *values, int64_t count) {
    put_bytes(writer, values, (size_t)count * sizeof *values);
}

rgd_status rgd_archive_commit(rgd_archive_writer *writer, rgd_error *error) {
    fwrite(&writer->hash, sizeof writer->hash, 1, writer->file.stream);
    return rgd_file_commit(&writer->file, error);
}

static bool read_whole(rgd_archive *archive, FILE *file, char **line) {
    struct stat about;
    size_t capacity = 0;
    uint64_t hash;
    const ssize_t length = getline(line, &capacity, file);
    if (length <= 0 || fstat(fileno(file), &about) != 0)
        return false;
    const int64_t bytes = about.st_size - length - (int64_t)sizeof hash;
    if (bytes < 0 || bytes % (int64_t)sizeof(double) != 0 ||
        !(archive->values = malloc((size_t)bytes + 1)))
        return false;
    archive->count = bytes / (int64_t)sizeof(double);
    if (fread(archive->values, 1, (size_t)bytes, file) != (size_t)bytes ||
        fread(&hash, sizeof hash, 1, file) != 1 ||
        hash != hash_bytes(hash_bytes(FNV_START, *line, (size_t)length), archive->values,
                           (size_t)bytes))
        return false;
    archive->header = json_loadb(*line, (size_t)length, 0, nullptr);
    return archive->header != nullptr;
}

rgd_status rgd_archive_load(rgd_archive *archive, const char *path, rgd_error *error) {
    *archive = (rgd_archive){};
    FILE *file = fopen(path, "re");
    if (!file)
        return RGD_REFUSE(error, "cannot read %.300s: %s", path, strerror(errno));
    char *line = nullptr;
    const bool whole = read_whole(archive, file, &line);
    free(line);
    fclose(file);
    return whole ? RGD_OK : RGD_REFUSE(error, "%.300s is damaged: start afresh with --force", path);
}

void rgd_archive_release(rgd_archive *archive) {
    json_decref(archive->header);
    free(archive->values);
    *archive = (rgd_archive){};
}
