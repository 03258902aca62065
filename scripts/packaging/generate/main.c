/* mrw-generate man|markdown OUTPUT, or mrw-generate bash|zsh|fish OUTPUT SCRIPT. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "packaging/generate/generate.h"

static int generate_output(const char *format, const char *script_path)
{
    if (!script_path)
        return print_reference(strcmp(format, "man") == 0 ? &markup_roff : &markup_markdown);
    AUTO_BUFFER struct string_buffer script = {};
    if (read_file_at(AT_FDCWD, script_path, 1 << 20, &script) < 0)
        return -1;
    /* In fish, each row of a list needs a line continuation. */
    return print_completions(script.data, strcmp(format, "fish") == 0 ? " \\" : "");
}

int main(int argc, char *argv[])
{
    if (argc < 3 || !freopen(argv[2], "w", stdout) || generate_output(argv[1], argv[3]) < 0 ||
        ferror(stdout) || fclose(stdout) != 0) {
        perror("mrw-generate");
        return 1;
    }
    return 0;
}
