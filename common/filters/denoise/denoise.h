/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Declares the denoiser's proof. */

#pragma once

#include "runtime/job.h"

void clf_denoise_prove (ClfProof *proof);
