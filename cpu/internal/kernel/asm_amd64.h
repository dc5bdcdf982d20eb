// Conventions of the assembly in this package: DI is the Block, AX the index
// of the first voxel of this round, and CX the number of voxels.

#include "textflag.h"

// NEXT ends a round of a loop over the voxels.
#define NEXT(lanes, loop) \
	ADDQ $(lanes), AX; \
	CMPQ AX, CX;       \
	JLT  loop

// SPLAT32 and SPLAT64 put a constant in each lane of v, whose low part is x. They overwrite DX.
#define SPLAT32(value, x, v) \
	MOVL $(value), DX; \
	VMOVD DX, x;       \
	VPBROADCASTD x, v

#define SPLAT64(value, x, v) \
	MOVQ $(value), DX; \
	VMOVQ DX, x;       \
	VPBROADCASTQ x, v

// TRANSPOSE turns rows a|e, b|f, c|g and d|h of four dwords, in Y0 to Y3, into
// columns. It overwrites Y4 and Y5.
#define TRANSPOSE \
	VPUNPCKLDQ  Y1, Y0, Y4; \
	VPUNPCKHDQ  Y1, Y0, Y5; \
	VPUNPCKLDQ  Y3, Y2, Y1; \
	VPUNPCKHDQ  Y3, Y2, Y3; \
	VPUNPCKLQDQ Y1, Y4, Y0; \
	VPUNPCKHQDQ Y1, Y4, Y1; \
	VPUNPCKLQDQ Y3, Y5, Y2; \
	VPUNPCKHQDQ Y3, Y5, Y3

// The bits of the ends of int32, as float32 and float64.
#define LEAST32 0xcf000000
#define END32   0x4f000000
#define LEAST64 0xc1e0000000000000
#define END64   0x41e0000000000000

#define ONE64 0x3ff0000000000000

// Predicates of VCMPPS and VCMPPD that are false for NaN, and VROUNDPS's floor.
#define LESS     $0x11
#define AT_LEAST $0x1d
#define FLOOR    $9

// UNORDERED is the predicate that is true for NaN alone.
#define UNORDERED $3
