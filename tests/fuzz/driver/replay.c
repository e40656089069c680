/* Replaces libFuzzer in `make check`: runs a fuzz target on each file named on the command line. */
#include <glib.h>
#include <locale.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    for (int i = 1; i < argc; i++) {
        g_autofree char *bytes = nullptr;
        size_t size;
        if (!g_file_get_contents(argv[i], &bytes, &size, nullptr))
            g_error("cannot read %s", argv[i]);
        /* Without the NUL that GLib adds, so that the sanitizer sees a read past the end. */
        g_autofree uint8_t *input = g_memdup2(bytes, size);
        LLVMFuzzerTestOneInput(size ? input : (const uint8_t *)"", size);
    }
    return 0;
}
