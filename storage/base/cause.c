#include "storage/base/cause.h"

#include <stdarg.h>
#include <stdio.h>

void varve_explain(varve_error *cause, varve_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cause->status = status;
    vsnprintf(cause->message, sizeof cause->message, format, arguments);
    va_end(arguments);
}
