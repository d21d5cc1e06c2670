/* Moved. */
#include "tracer/capture/tool/tool_context.h"
