//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// Keeping works in place: a round stores whole vectors at BX, which is never
// past AX, so it overwrites only what it has loaded.

#define KEEP(column) \
	VPERMD  column(DI)(AX*4), Y0, Y1; \
	VMOVDQU Y1, column(DI)(BX*4)

// func keepAVX2(b *Block)
TEXT ·keepAVX2(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), DI
	MOVQ Block_N(DI), CX
	LEAQ Block_Flags(DI), SI
	LEAQ ·setLanes(SB), R8
	XORL AX, AX
	XORL BX, BX

loop:
	MOVBLZX   (SI), DX
	INCQ      SI
	VPMOVZXBD (R8)(DX*8), Y0
	KEEP(Block_X)
	KEEP(Block_Y)
	KEEP(Block_Z)
	POPCNTL   DX, DX
	ADDQ      DX, BX
	NEXT(8, loop)
	VZEROUPPER
	RET

// Compressing straight to memory is very slow on some processors.
#define WIDE_KEEP(column, v) \
	VMOVDQU32   column(DI)(AX*4), v; \
	VPCOMPRESSD v, K1, v;            \
	VMOVDQU32   v, column(DI)(BX*4)

// func keepAVX512(b *Block)
TEXT ·keepAVX512(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), DI
	MOVQ Block_N(DI), CX
	LEAQ Block_Flags(DI), SI
	XORL AX, AX
	XORL BX, BX

loop:
	MOVWLZX (SI), DX
	ADDQ    $2, SI
	KMOVW   DX, K1
	WIDE_KEEP(Block_X, Z0)
	WIDE_KEEP(Block_Y, Z1)
	WIDE_KEEP(Block_Z, Z2)
	POPCNTL DX, DX
	ADDQ    DX, BX
	NEXT(16, loop)
	VZEROUPPER
	RET

// CHANGE gives the bits in which each coordinate differs from the one before.
// For voxel 0 that is whatever precedes the array in the Block.
#define CHANGE(load, xor, column, v) \
	load column(DI)(AX*4), v; \
	xor  (column-4)(DI)(AX*4), v, v

// func flagStartsAVX2(b *Block, xBits int32)
TEXT ·flagStartsAVX2(SB), NOSPLIT, $0-12
	MOVQ         b+0(FP), DI
	VBROADCASTSS xBits+8(FP), Y8
	SPLAT32(const_leafBits, X9, Y9)
	VPXOR        Y10, Y10, Y10
	MOVQ         Block_N(DI), CX
	LEAQ         Block_Flags(DI), SI
	XORL         AX, AX

loop:
	CHANGE(VMOVDQU, VPXOR, Block_X, Y0)
	CHANGE(VMOVDQU, VPXOR, Block_Y, Y1)
	CHANGE(VMOVDQU, VPXOR, Block_Z, Y2)
	VPAND     Y8, Y0, Y0
	VPOR      Y2, Y1, Y1
	VPAND     Y9, Y1, Y1
	VPOR      Y1, Y0, Y0
	VPCMPEQD  Y10, Y0, Y0
	VMOVMSKPS Y0, DX
	NOTL      DX
	MOVB      DX, (SI)
	INCQ      SI
	NEXT(8, loop)
	VZEROUPPER
	RET

// func flagStartsAVX512(b *Block, xBits int32)
TEXT ·flagStartsAVX512(SB), NOSPLIT, $0-12
	MOVQ         b+0(FP), DI
	VBROADCASTSS xBits+8(FP), Z8
	SPLAT32(const_leafBits, X9, Z9)
	MOVQ         Block_N(DI), CX
	LEAQ         Block_Flags(DI), SI
	XORL         AX, AX

loop:
	CHANGE(VMOVDQU32, VPXORD, Block_X, Z0)
	CHANGE(VMOVDQU32, VPXORD, Block_Y, Z1)
	CHANGE(VMOVDQU32, VPXORD, Block_Z, Z2)
	VPTERNLOGD $0xa8, Z9, Z2, Z1 // (y | z) & leafBits
	VPTERNLOGD $0xf8, Z8, Z0, Z1 // that | x & xBits
	VPTESTMD   Z1, Z1, K1
	KMOVW      K1, (SI)
	ADDQ       $2, SI
	NEXT(16, loop)
	VZEROUPPER
	RET

// POSITIONS leaves 8(y&7) + z&7 of eight voxels in Y0, given 7 in Y8.
#define POSITIONS \
	VPAND  Block_Y(DI)(AX*4), Y8, Y0; \
	VPAND  Block_Z(DI)(AX*4), Y8, Y1; \
	VPSLLD $3, Y0, Y0;                \
	VPOR   Y1, Y0, Y0

// func voxelBitsAVX2(b *Block)
TEXT ·voxelBitsAVX2(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), DI
	SPLAT32(7, X8, Y8)
	SPLAT64(1, X9, Y9)
	MOVQ Block_N(DI), CX
	XORL AX, AX

loop:
	POSITIONS
	VEXTRACTI128 $1, Y0, X1
	VPMOVZXDQ    X0, Y0
	VPMOVZXDQ    X1, Y1
	VPSLLVQ      Y0, Y9, Y0
	VPSLLVQ      Y1, Y9, Y1
	VMOVDQU      Y0, Block_Bits(DI)(AX*8)
	VMOVDQU      Y1, (Block_Bits+32)(DI)(AX*8)
	NEXT(8, loop)
	VZEROUPPER
	RET

// func voxelBitsAVX512(b *Block)
TEXT ·voxelBitsAVX512(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), DI
	SPLAT32(7, X8, Y8)
	SPLAT64(1, X9, Z9)
	MOVQ Block_N(DI), CX
	XORL AX, AX

loop:
	POSITIONS
	VPMOVZXDQ Y0, Z0
	VPSLLVQ   Z0, Z9, Z0
	VMOVDQU64 Z0, Block_Bits(DI)(AX*8)
	NEXT(8, loop)
	VZEROUPPER
	RET

// OR_VOXEL adds a voxel to the union in R8 of run BX, or starts the next run,
// as the lowest flag in DX says.
#define OR_VOXEL(i) \
	SHRL    $1, DX;                          \
	CMOVQCS R9, R8;                          \
	ADCQ    $0, BX;                          \
	ORQ     (Block_Bits+8*i)(DI)(AX*8), R8;  \
	MOVQ    R8, Block_Bits(DI)(BX*8)

// func orRunsAsm(b *Block)
TEXT ·orRunsAsm(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), DI
	MOVQ Block_N(DI), CX
	LEAQ Block_Flags(DI), SI
	XORL AX, AX
	XORL R9, R9
	MOVQ $-1, BX

eight:
	MOVBLZX (SI), DX
	INCQ    SI
	LEAQ    8(AX), R10
	CMPQ    R10, CX
	JGT     one
	OR_VOXEL(0)
	OR_VOXEL(1)
	OR_VOXEL(2)
	OR_VOXEL(3)
	OR_VOXEL(4)
	OR_VOXEL(5)
	OR_VOXEL(6)
	OR_VOXEL(7)
	NEXT(8, eight)
	RET

one:
	OR_VOXEL(0)
	NEXT(1, one)
	RET
