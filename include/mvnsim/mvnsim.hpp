// The whole host API.
#pragma once

#include "mvnsim/array.hpp"
#include "mvnsim/chunks.hpp"
#include "mvnsim/clt.hpp"
#include "mvnsim/config.hpp"
#include "mvnsim/cpu_check.hpp"
#include "mvnsim/device.hpp"
#include "mvnsim/error.hpp"
#include "mvnsim/estimate.hpp"
#include "mvnsim/measure.hpp"
#include "mvnsim/moments.hpp"
#include "mvnsim/normal.hpp"
#include "mvnsim/parent.hpp"
#include "mvnsim/statistics.hpp"
#include "mvnsim/tile_function.hpp"
#include "mvnsim/view.hpp"
#include "mvnsim/wishart.hpp"
