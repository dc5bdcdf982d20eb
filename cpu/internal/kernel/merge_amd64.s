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

// APART flags in R9 those of the group from voxel AX+i that are apart from the voxel
// so many places before. It takes xBits in Y8, leafBits in Y9 and 0 in Y10.
#define APART(i, back) \
	CHANGE(VMOVDQU, VPXOR, (Block_X+4*i), back, Y0); \
	CHANGE(VMOVDQU, VPXOR, (Block_Y+4*i), back, Y1); \
	CHANGE(VMOVDQU, VPXOR, (Block_Z+4*i), back, Y2); \
	VPAND     Y8, Y0, Y0;                         \
	VPOR      Y2, Y1, Y1;                         \
	VPAND     Y9, Y1, Y1;                         \
	VPOR      Y1, Y0, Y0;                         \
	VPCMPEQD  Y10, Y0, Y0;                        \
	VMOVMSKPS Y0, R9;                             \
	XORL      $0xff, R9

// FLAG_CHANGES takes xBits in Y8.
#define FLAG_CHANGES(back) \
	SPLAT32(const_leafBits, X9, Y9);            \
	VPXOR     Y10, Y10, Y10;                    \
	MOVQ      Block_N(DI), CX;                  \
	LEAQ      Block_Flags(DI), SI;              \
	XORL      AX, AX;                           \
loop:                                           \
	APART(0, back);                             \
	MOVB      R9, (SI);                         \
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

#define APPEND(column) \
	VPERMD  column(DI)(AX*4), Y3, Y4; \
	VMOVDQU Y4, column(SI)(BX*4)

// MERGE appends to the Block at SI, from voxel BX on, which advance must move past
// the voxels flagged in DX. Flags take long to arrive, so they are found a round ahead.
#define MERGE(xBits, advance) \
	MOVQ       Block_N(SI), BX;                    \
	MOVQ       Block_N(DI), CX;                    \
	LEAQ       ·setLanes(SB), R10;                 \
	MOVQ       Block_pitch(DI), R13;               \
	MOVQ       R13, R12;                           \
	IMULQ      AX, R12;                            \
	ADDQ       Block_upcoming(DI), R12;            \
	SPLAT32(xBits, X8, Y8);                        \
	SPLAT32(const_leafBits, X9, Y9);               \
	VPXOR      Y10, Y10, Y10;                      \
	APART(0, 1);                                   \
	ORL        $1, R9;                             \
loop:                                              \
	MOVL       R9, DX;                             \
	APART(const_group, 1);                         \
	PREFETCHT0 (R12);                              \
	PREFETCHT0 (R12)(R13*4);                       \
	LEAQ       (R12)(R13*8), R12;                  \
	VPMOVZXBD  (R10)(DX*8), Y3;                    \
	APPEND(Block_X);                               \
	APPEND(Block_Y);                               \
	APPEND(Block_Z);                               \
	advance;                                       \
	ADDQ       $const_group, AX;                   \
	CMPQ       BX, $(const_BlockSize-const_group); \
	JGT        full;                               \
	CMPQ       AX, CX;                             \
	JLT        loop;                               \
full:                                              \
	MOVQ       BX, Block_N(SI);                    \
	VZEROUPPER

#define COUNT_RUNS \
	POPCNTL DX, DX; \
	ADDQ    DX, BX

// OR_VOXEL adds a voxel to the union in R8 of the last run, or starts the next
// run, as the lowest flag in DX says. R11 is 0.
#define OR_VOXEL(i) \
	SHRL    $1, DX;                         \
	CMOVQCS R11, R8;                        \
	ADCQ    $0, BX;                         \
	ORQ     (Block_Bits+8*i)(DI)(AX*8), R8; \
	MOVQ    R8, (Block_Bits-8)(SI)(BX*8)

#define OR_RUNS \
	OR_VOXEL(0); OR_VOXEL(1); OR_VOXEL(2); OR_VOXEL(3); \
	OR_VOXEL(4); OR_VOXEL(5); OR_VOXEL(6); OR_VOXEL(7)

// func mergeLeavesAVX2(to, from *Block, at int) int
TEXT ·mergeLeavesAVX2(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), SI
	MOVQ from+8(FP), DI
	MOVQ at+16(FP), AX
	MERGE(const_leafBits, COUNT_RUNS)
	MOVQ AX, ret+24(FP)
	RET

// func mergeWordsAVX2(to, from *Block, at int) int
TEXT ·mergeWordsAVX2(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), SI
	MOVQ from+8(FP), DI
	MOVQ at+16(FP), AX
	XORL R11, R11
	MERGE(const_allBits, OR_RUNS)
	MOVQ AX, ret+24(FP)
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
