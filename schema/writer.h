/* This header has moved. */
#pragma once

#include "schema/write/writer.h"
