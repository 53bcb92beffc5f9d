// Sincline's C interface. It is valid C99, and stable as a binary interface.
//
//     const sincline_spec spec = {.size = sizeof spec, .in_rate = 44100, .out_rate = 48000};
//     const sincline_resampler_config config = {.size = sizeof config, .channels = 2};
//     sincline_resampler* resampler;
//     if (sincline_resampler_create(&spec, &config, &resampler)) puts(sincline_last_error());
//
// Each call does what its namesake in the C++ headers does. The tags say who may make it:
//   [control]  may allocate and block. If it fails, sincline_last_error() names the cause.
//   [audio]    takes bounded time: no allocation, lock, logging or driver call. One caller at a
//              time for each object.
//   [any]      is safe from any thread, at any time.
//
// A struct that begins with `size` can grow. Set that to its sizeof, and leave zero in every member
// that you do not need: zero is always the default. A null pointer stands for all the defaults.
//
// A call that makes a handle leaves NULL if it fails. Destroying NULL does nothing. Given a null
// handle, other calls return SINCLINE_INVALID_ARGUMENT, or 0 if they return no status.
#ifndef SINCLINE_SINCLINE_H
#define SINCLINE_SINCLINE_H

#include <sincline/c/amp.h>
#include <sincline/c/array.h>
#include <sincline/c/bank.h>
#include <sincline/c/batch.h>
#include <sincline/c/batch_chain.h>
#include <sincline/c/bridge.h>
#include <sincline/c/chain.h>
#include <sincline/c/common.h>
#include <sincline/c/convolve.h>
#include <sincline/c/custom.h>
#include <sincline/c/devices.h>
#include <sincline/c/effects.h>
#include <sincline/c/engine.h>
#include <sincline/c/generate.h>
#include <sincline/c/mel.h>
#include <sincline/c/opencl.h>
#include <sincline/c/partition.h>
#include <sincline/c/resampler.h>

#endif
