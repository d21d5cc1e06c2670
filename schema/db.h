/* This header has moved. */
#pragma once

#include "schema/read/scan.h"
