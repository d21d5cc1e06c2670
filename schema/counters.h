/* This header has moved. */
#pragma once

#include "schema/read/counters.h"
