/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Builds where NVIDIA's instructions for pairs of 16-bit integers exist. */
kernel void
probe (global uint *words)
{
  uint low;

  asm("min.u16x2 %0, %1, %2;" : "=r"(low) : "r"(words[1]), "r"(words[2]));
  words[0] = low;
}
