//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// SPLIT_AXIS adds a coordinate's term to the hash in sum, and its four bits to slot.
#define SPLIT_AXIS(load, and, column, factor, nibble, v, t, sum, slot) \
	load    column(DI)(AX*4), v; \
	VPSRLD  X14, v, t;           \
	VPMULLD factor, t, t;        \
	VPADDD  t, sum, sum;         \
	VPSRLD  $3, v, v;            \
	and     nibble, v, v;        \
	VPSLLD  $4, slot, slot;      \
	VPADDD  v, slot, slot

// func splitAVX2(b *Block, h Hasher)
TEXT ·splitAVX2(SB), NOSPLIT, $0-32
	MOVQ         b+0(FP), DI
	VMOVQ        h_shift+8(FP), X14
	VBROADCASTSS h_x+16(FP), Y8
	VBROADCASTSS h_y+20(FP), Y9
	VBROADCASTSS h_z+24(FP), Y10
	VBROADCASTSS h_Salt+28(FP), Y11
	SPLAT32(const_mixFactor, X12, Y12)
	SPLAT32(15, X13, Y13)
	MOVQ         Block_N(DI), CX
	XORL         AX, AX

loop:
	VMOVDQA Y11, Y2
	VPXOR   Y3, Y3, Y3
	SPLIT_AXIS(VMOVDQU, VPAND, Block_X, Y8, Y13, Y0, Y1, Y2, Y3)
	SPLIT_AXIS(VMOVDQU, VPAND, Block_Y, Y9, Y13, Y0, Y1, Y2, Y3)
	SPLIT_AXIS(VMOVDQU, VPAND, Block_Z, Y10, Y13, Y0, Y1, Y2, Y3)
	VPSRLD  $const_mixShift, Y2, Y1
	VPXOR   Y1, Y2, Y2
	VPMULLD Y12, Y2, Y2
	VMOVDQU Y2, Block_Hash(DI)(AX*4)
	VMOVDQU Y3, Block_Slot(DI)(AX*4)
	NEXT(8, loop)
	VZEROUPPER
	RET

// func splitAVX512(b *Block, h Hasher)
TEXT ·splitAVX512(SB), NOSPLIT, $0-32
	MOVQ         b+0(FP), DI
	VMOVQ        h_shift+8(FP), X14
	VBROADCASTSS h_x+16(FP), Z8
	VBROADCASTSS h_y+20(FP), Z9
	VBROADCASTSS h_z+24(FP), Z10
	VBROADCASTSS h_Salt+28(FP), Z11
	SPLAT32(const_mixFactor, X12, Z12)
	SPLAT32(15, X13, Z13)
	MOVQ         Block_N(DI), CX
	XORL         AX, AX

loop:
	VMOVDQA32 Z11, Z2
	VPXOR     Y3, Y3, Y3
	SPLIT_AXIS(VMOVDQU32, VPANDD, Block_X, Z8, Z13, Z0, Z1, Z2, Z3)
	SPLIT_AXIS(VMOVDQU32, VPANDD, Block_Y, Z9, Z13, Z0, Z1, Z2, Z3)
	SPLIT_AXIS(VMOVDQU32, VPANDD, Block_Z, Z10, Z13, Z0, Z1, Z2, Z3)
	VPSRLD    $const_mixShift, Z2, Z1
	VPXORD    Z1, Z2, Z2
	VPMULLD   Z12, Z2, Z2
	VMOVDQU32 Z2, Block_Hash(DI)(AX*4)
	VMOVDQU32 Z3, Block_Slot(DI)(AX*4)
	NEXT(16, loop)
	VZEROUPPER
	RET
