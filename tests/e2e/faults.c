/* Preloaded into spoord by faults.py: a SQLite VFS that fails on request, and adjustable clocks.
 * SPOOR_FAULTS names a file that holds a struct faults, which the test changes as the daemon runs. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

struct faults {
    int64_t full;                                   /* no file can grow */
    int64_t write_errors, sync_errors, read_errors; /* one call in this many fails */
    int64_t keep_synced;                            /* NAME.synced is NAME as of its last sync */
    int64_t suspended_seconds, clock_offset_seconds;
};

static const volatile struct faults *faults;
static sqlite3_vfs *real_vfs, vfs;

/* Stored after the real sqlite3_file. */
struct file_wrapper {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    const char *name;
};

static struct file_wrapper *get_wrapper(sqlite3_file *file)
{
    return (struct file_wrapper *)((char *)file + real_vfs->szOsFile);
}

static int should_fail(int64_t one_in)
{
    return one_in && random() % one_in == 0;
}

static int64_t get_file_size(sqlite3_file *file)
{
    sqlite3_int64 size = 0;
    get_wrapper(file)->real->xFileSize(file, &size);
    return size;
}

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    return should_fail(faults->read_errors) ? SQLITE_IOERR_READ
                                            : get_wrapper(file)->real->xRead(file, bytes, size, offset);
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (faults->full && offset + size > get_file_size(file))
        return SQLITE_FULL;
    int is_torn = should_fail(faults->write_errors);
    int result = get_wrapper(file)->real->xWrite(file, bytes, is_torn ? size / 2 : size, offset);
    return is_torn ? SQLITE_IOERR_WRITE : result;
}

/* It reads through SQLite's own descriptor, since closing another would drop the locks. */
static void save_synced_copy(sqlite3_file *file)
{
    char *synced_path = sqlite3_mprintf("%s.synced", get_wrapper(file)->name),
         *temporary_path = sqlite3_mprintf("%s.tmp", synced_path);
    FILE *copy = fopen(temporary_path, "w");
    char bytes[1 << 16];
    for (int64_t offset = 0, size = get_file_size(file); offset < size; offset += sizeof bytes) {
        int part = size - offset < (int64_t)sizeof bytes ? (int)(size - offset) : (int)sizeof bytes;
        get_wrapper(file)->real->xRead(file, bytes, part, offset);
        fwrite(bytes, 1, part, copy);
    }
    if (fclose(copy) != 0 || rename(temporary_path, synced_path) != 0)
        abort();
    sqlite3_free(synced_path);
    sqlite3_free(temporary_path);
}

static int sync_file(sqlite3_file *file, int flags)
{
    if (should_fail(faults->sync_errors))
        return SQLITE_IOERR_FSYNC;
    if (faults->keep_synced)
        save_synced_copy(file);
    return get_wrapper(file)->real->xSync(file, flags);
}

static int open_file(sqlite3_vfs *self, const char *name, sqlite3_file *file, int flags, int *output_flags)
{
    int result = real_vfs->xOpen(real_vfs, name, file, flags, output_flags);
    if (!file->pMethods || !name)
        return result;
    struct file_wrapper *wrapper = get_wrapper(file);
    *wrapper = (struct file_wrapper){*file->pMethods, file->pMethods, name};
    wrapper->methods.xRead = read_file;
    wrapper->methods.xWrite = write_file;
    wrapper->methods.xSync = sync_file;
    file->pMethods = &wrapper->methods;
    return result;
}

static int delete_file(sqlite3_vfs *self, const char *name, int sync_directory)
{
    int result = real_vfs->xDelete(real_vfs, name, sync_directory);
    char *synced_path = sqlite3_mprintf("%s.synced", name);
    unlink(synced_path);
    sqlite3_free(synced_path);
    return result;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock_id, tp);
    if (faults && (clock_id == CLOCK_BOOTTIME || clock_id == CLOCK_REALTIME))
        tp->tv_sec += faults->suspended_seconds + (clock_id == CLOCK_REALTIME ? faults->clock_offset_seconds : 0);
    return result;
}

__attribute__((constructor)) static void install_vfs(void)
{
    const char *path = getenv("SPOOR_FAULTS");
    int control = path ? open(path, O_RDONLY) : -1;
    if ((faults = mmap(nullptr, sizeof *faults, PROT_READ, MAP_SHARED, control, 0)) == MAP_FAILED)
        abort();
    close(control);
    vfs = *(real_vfs = sqlite3_vfs_find(nullptr));
    vfs.zName = "faults";
    vfs.szOsFile += sizeof(struct file_wrapper);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    sqlite3_vfs_register(&vfs, 1);
}
