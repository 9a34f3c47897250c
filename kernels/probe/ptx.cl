/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds where the compiler takes NVIDIA's assembly language. */
kernel void
probe (global float *values)
{
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(values[0]) : "f"(values[1]));
}
