//go:build !purego

#define SIZE      8
#define MUL       VMULPD
#define ADD       VADDPD
#define CMP       VCMPPD
#define BROADCAST VBROADCASTSD
#define MOVE_ONE  VMOVSD
#define SELECT    VBLENDPD
#define SHUFFLE   VPERMPD
#define Q0        Y0
#define Q1        Y1
#define Q2        Y2
#define Q3        Y3
#define Q4        Y4
#define Q5        Y5

#define WIDEN(from, y, x)     VMOVUPD from, y
#define WIDEN_ONE(from, y, x) VMOVSD from, x
#define NARROW(y, x)
#define STORE_THREE           VMOVUPD X0, (R9); VEXTRACTF128 $1, Y0, X0; VMOVSD X0, 16(R9)

#include "mix_amd64.h"

// func blend64AVX2(cells []Cell, s *Samples)
TEXT ·blend64AVX2(SB), NOSPLIT, $64-32
	BLEND

// func differentiate64AVX2(cells []Cell, s *Samples)
TEXT ·differentiate64AVX2(SB), NOSPLIT, $0-32
	DIFFERENTIATE

// func splat64AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
TEXT ·splat64AVX2(SB), NOSPLIT, $64-56
	SPLAT(WEIGH, ADD_VALUES)

// func splatGradients64AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
TEXT ·splatGradients64AVX2(SB), NOSPLIT, $192-56
	SPLAT(WEIGH_SLOPES, ADD_GRADIENTS)
