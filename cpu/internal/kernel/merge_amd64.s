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

// CHANGE gives the bits in which each coordinate differs from the one so many places
// before. For the first voxels that is whatever precedes the array in the Block.
#define CHANGE(load, xor, column, back, v) \
	load column(DI)(AX*4), v; \
	xor  (column-4*back)(DI)(AX*4), v, v

// FLAG_CHANGES takes xBits in Y8.
#define FLAG_CHANGES(back) \
	SPLAT32(const_leafBits, X9, Y9);            \
	VPXOR     Y10, Y10, Y10;                    \
	MOVQ      Block_N(DI), CX;                  \
	LEAQ      Block_Flags(DI), SI;              \
	XORL      AX, AX;                           \
loop:                                           \
	CHANGE(VMOVDQU, VPXOR, Block_X, back, Y0);  \
	CHANGE(VMOVDQU, VPXOR, Block_Y, back, Y1);  \
	CHANGE(VMOVDQU, VPXOR, Block_Z, back, Y2);  \
	VPAND     Y8, Y0, Y0;                       \
	VPOR      Y2, Y1, Y1;                       \
	VPAND     Y9, Y1, Y1;                       \
	VPOR      Y1, Y0, Y0;                       \
	VPCMPEQD  Y10, Y0, Y0;                      \
	VMOVMSKPS Y0, DX;                           \
	NOTL      DX;                               \
	MOVB      DX, (SI);                         \
	INCQ      SI;                               \
	NEXT(8, loop);                              \
	VZEROUPPER

// func flagStartsAVX2(b *Block, xBits int32)
TEXT ·flagStartsAVX2(SB), NOSPLIT, $0-12
	MOVQ         b+0(FP), DI
	VBROADCASTSS xBits+8(FP), Y8
	FLAG_CHANGES(1)
	RET

// func flagTurnsAVX2(b *Block, xBits int32)
TEXT ·flagTurnsAVX2(SB), NOSPLIT, $0-12
	MOVQ         b+0(FP), DI
	VBROADCASTSS xBits+8(FP), Y8
	FLAG_CHANGES(2)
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
	CHANGE(VMOVDQU32, VPXORD, Block_X, 1, Z0)
	CHANGE(VMOVDQU32, VPXORD, Block_Y, 1, Z1)
	CHANGE(VMOVDQU32, VPXORD, Block_Z, 1, Z2)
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

// Merging appends at BX to the Block at SI. R11 has a flag that makes the first
// voxel start a run, whatever precedes it, and is 0 after that. R12 prefetches.
#define BEGIN_MERGE \
	MOVQ  Block_N(SI), BX;         \
	MOVQ  Block_N(DI), CX;         \
	LEAQ  ·setLanes(SB), R10;      \
	MOVL  $1, R11;                 \
	MOVQ  Block_pitch(DI), R13;    \
	MOVQ  R13, R12;                \
	IMULQ AX, R12;                 \
	ADDQ  Block_upcoming(DI), R12; \
	SPLAT32(const_leafBits, X9, Y9); \
	VPXOR Y10, Y10, Y10

// CHANGES loads a group into Y0 to Y2. It leaves the bits in which each voxel
// differs from the one before it in Y3 for x, and in Y4 for y and z.
#define CHANGES \
	PREFETCHT0 (R12);                         \
	PREFETCHT0 (R12)(R13*4);                  \
	LEAQ       (R12)(R13*8), R12;             \
	VMOVDQU    Block_X(DI)(AX*4), Y0;         \
	VMOVDQU    Block_Y(DI)(AX*4), Y1;         \
	VMOVDQU    Block_Z(DI)(AX*4), Y2;         \
	VPXOR      (Block_X-4)(DI)(AX*4), Y0, Y3; \
	VPXOR      (Block_Y-4)(DI)(AX*4), Y1, Y4; \
	VPXOR      (Block_Z-4)(DI)(AX*4), Y2, Y5; \
	VPOR       Y5, Y4, Y4

// APPEND_STARTS stores the voxels whose lanes in Y3 are not 0, and flags them in DX.
#define APPEND_STARTS \
	VPCMPEQD  Y10, Y3, Y3;           \
	VMOVMSKPS Y3, DX;                \
	XORL      $0xff, DX;             \
	ORL       R11, DX;               \
	XORL      R11, R11;              \
	VPMOVZXBD (R10)(DX*8), Y3;       \
	VPERMD    Y0, Y3, Y0;            \
	VPERMD    Y1, Y3, Y1;            \
	VPERMD    Y2, Y3, Y2;            \
	VMOVDQU   Y0, Block_X(SI)(BX*4); \
	VMOVDQU   Y1, Block_Y(SI)(BX*4); \
	VMOVDQU   Y2, Block_Z(SI)(BX*4)

#define NEXT_GROUP(loop) \
	ADDQ $const_group, AX;                   \
	CMPQ BX, $(const_BlockSize-const_group); \
	JGT  3(PC);                                   \
	CMPQ AX, CX;                                  \
	JLT  loop;                                    \
	MOVQ BX, Block_N(SI)

// func mergeLeavesAVX2(to, from *Block, at int) int
TEXT ·mergeLeavesAVX2(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), SI
	MOVQ from+8(FP), DI
	MOVQ at+16(FP), AX
	BEGIN_MERGE

loop:
	CHANGES
	VPOR    Y4, Y3, Y3
	VPAND   Y9, Y3, Y3
	APPEND_STARTS
	POPCNTL DX, DX
	ADDQ    DX, BX
	NEXT_GROUP(loop)
	MOVQ    AX, ret+24(FP)
	VZEROUPPER
	RET

// OR_VOXEL adds a voxel to the union in R8 of the last run, or starts the next
// run, as the lowest flag in DX says.
#define OR_VOXEL(i) \
	SHRL    $1, DX;                         \
	CMOVQCS R11, R8;                        \
	ADCQ    $0, BX;                         \
	ORQ     (Block_Bits+8*i)(DI)(AX*8), R8; \
	MOVQ    R8, (Block_Bits-8)(SI)(BX*8)

// func mergeWordsAVX2(to, from *Block, at int) int
TEXT ·mergeWordsAVX2(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), SI
	MOVQ from+8(FP), DI
	MOVQ at+16(FP), AX
	BEGIN_MERGE

loop:
	CHANGES
	VPAND Y9, Y4, Y4
	VPOR  Y4, Y3, Y3
	APPEND_STARTS
	OR_VOXEL(0)
	OR_VOXEL(1)
	OR_VOXEL(2)
	OR_VOXEL(3)
	OR_VOXEL(4)
	OR_VOXEL(5)
	OR_VOXEL(6)
	OR_VOXEL(7)
	NEXT_GROUP(loop)
	MOVQ  AX, ret+24(FP)
	VZEROUPPER
	RET

// OR_TURN adds a voxel to a union at its place, or starts one at place BX, as
// the lowest flag in DX says.
#define OR_TURN(i, union, place) \
	SHRL    $1, DX;                            \
	CMOVQCS R12, union;                        \
	CMOVQCS BX, place;                         \
	ADCQ    $0, BX;                            \
	ORQ     (Block_Bits+8*i)(DI)(AX*8), union; \
	MOVQ    union, Block_Bits(DI)(place*8)

// func orTurnsAsm(b *Block)
TEXT ·orTurnsAsm(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), DI
	MOVQ Block_N(DI), CX
	LEAQ Block_Flags(DI), SI
	XORL AX, AX
	XORL BX, BX
	MOVL $1, R11 // a lone voxel leaves the odd union without a place
	XORL R12, R12

loop:
	MOVBLZX (SI), DX
	INCQ    SI
	OR_TURN(0, R8, R10)
	OR_TURN(1, R9, R11)
	OR_TURN(2, R8, R10)
	OR_TURN(3, R9, R11)
	OR_TURN(4, R8, R10)
	OR_TURN(5, R9, R11)
	OR_TURN(6, R8, R10)
	OR_TURN(7, R9, R11)
	NEXT(8, loop)
	RET
