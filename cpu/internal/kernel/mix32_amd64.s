//go:build !purego

#define SIZE      4
#define MUL       VMULPS
#define ADD       VADDPS
#define CMP       VCMPPS
#define BROADCAST VBROADCASTSS
#define MOVE_ONE  VMOVSS
#define SELECT    VBLENDPS
#define SHUFFLE   VPERMILPS
#define Q0        X0
#define Q1        X1
#define Q2        X2
#define Q3        X3
#define Q4        X4
#define Q5        X5

#define WIDEN(from, y, x)     VCVTPS2PD from, y
#define WIDEN_ONE(from, y, x) VMOVSS from, x; VCVTPS2PD x, x
#define NARROW(y, x)          VCVTPD2PSY y, x
#define STORE_THREE           VMOVSD X0, (R9); VEXTRACTPS $2, X0, 8(R9)

#include "mix_amd64.h"

// func blend32AVX2(cells []Cell, s *Samples)
TEXT ·blend32AVX2(SB), NOSPLIT, $32-32
	BLEND

// func differentiate32AVX2(cells []Cell, s *Samples)
TEXT ·differentiate32AVX2(SB), NOSPLIT, $0-32
	DIFFERENTIATE

// func splat32AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
TEXT ·splat32AVX2(SB), NOSPLIT, $32-56
	SPLAT(WEIGH, ADD_VALUES)

// func splatGradients32AVX2(cells []Cell, s *Samples, stripe uintptr, shift uint) int
TEXT ·splatGradients32AVX2(SB), NOSPLIT, $96-56
	SPLAT(WEIGH_SLOPES, ADD_GRADIENTS)
