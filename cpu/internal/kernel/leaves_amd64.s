//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// COUNT adds the voxels of a word of the leaf at SI to R8.
#define COUNT(word) \
	MOVQ    (const_leafMask+8*word)(SI), DX; \
	POPCNTQ DX, DX;                          \
	ADDQ    DX, R8

// func countVoxelsAsm(leaves []layout.Leaf) int
TEXT ·countVoxelsAsm(SB), NOSPLIT, $0-32
	MOVQ leaves_base+0(FP), SI
	MOVQ leaves_len+8(FP), CX
	XORL R8, R8
	MOVQ $-1, AX
	JMP  next

loop:
	PREFETCHT0 2048(SI)
	PREFETCHT0 (2048+48)(SI)
	COUNT(0)
	COUNT(1)
	COUNT(2)
	COUNT(3)
	COUNT(4)
	COUNT(5)
	COUNT(6)
	COUNT(7)
	ADDQ       $const_leafSize, SI

next:
	NEXT(1, loop)
	MOVQ R8, ret+24(FP)
	RET

// COUNT_AND_PACK also shifts the count so far into the top of R9's 63 bits.
#define COUNT_AND_PACK(word) \
	COUNT(word);        \
	RORXQ $10, R8, DX;  \
	SHRQ  $9, R9;       \
	ORQ   DX, R9

// SPAN puts the lowest and the highest of planes, which is not 0, in byte axis of R9 and R13.
#define SPAN(planes, axis) \
	TZCNTL planes, DX;     \
	SHLL   $(8*axis), DX;  \
	ORL    DX, R9;         \
	LZCNTL planes, DX;     \
	XORL   $31, DX;        \
	SHLL   $(8*axis), DX;  \
	ORL    DX, R13

// Shifts that bring x, y and z of a slot to bits 3 to 6, once it is times 8.
DATA slotShifts<>+0(SB)/8, $0x0000000400000008
DATA slotShifts<>+8(SB)/8, $0
GLOBL slotShifts<>(SB), RODATA|NOPTR, $16

// func finishLeavesAVX2(leaves []layout.Leaf, children *ChildMask, origin *layout.Coord, first uint64, box *layout.Box) bool
TEXT ·finishLeavesAVX2(SB), NOSPLIT, $0-57
	MOVQ    leaves_base+0(FP), SI
	MOVQ    children+24(FP), DI
	MOVQ    origin+32(FP), DX
	VMOVQ   (DX), X8
	VPINSRD $2, 8(DX), X8, X8
	MOVQ    first+40(FP), R10
	VMOVDQU slotShifts<>(SB), X9
	SPLAT32(15<<3, X10, X10)
	SPLAT32(0x7fffffff, X11, X11) // the box's least corner
	SPLAT32(0x80000000, X12, X12) // and its greatest
	VPXOR   Y13, Y13, Y13
	MOVL    $64, CX
	XORL    AX, AX

word:
	MOVQ  (DI)(AX*8), BX
	TESTQ BX, BX
	JZ    nextWord

leaf:
	PREFETCHT0 2048(SI)
	PREFETCHT0 (2048+48)(SI)
	XORL       R8, R8
	XORL       R9, R9
	COUNT_AND_PACK(0)
	COUNT_AND_PACK(1)
	COUNT_AND_PACK(2)
	COUNT_AND_PACK(3)
	COUNT_AND_PACK(4)
	COUNT_AND_PACK(5)
	COUNT_AND_PACK(6)
	COUNT(7)
	JZ         empty
	MOVQ       R9, const_leafCounts(SI)
	MOVQ       R10, const_leafFirst(SI)
	ADDQ       R8, R10

	// The planes of x that hold a voxel are the words that are not 0.
	VMOVDQU   const_leafMask(SI), Y0
	VMOVDQU   (const_leafMask+32)(SI), Y1
	VPCMPEQQ  Y13, Y0, Y2
	VPCMPEQQ  Y13, Y1, Y3
	VMOVMSKPD Y2, R8
	VMOVMSKPD Y3, DX
	SHLL      $4, DX
	ORL       DX, R8
	XORL      $0xff, R8

	// In the union of the words, those of y are the bytes that are not 0.
	VPOR         Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPOR         X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPOR         X1, X0, X0
	VPCMPEQB     X13, X0, X1
	VPMOVMSKB    X1, R11
	NOTL         R11
	MOVBLZX      R11, R11

	// Those of z are the union of those bytes.
	VMOVQ   X0, R12
	RORXQ   $32, R12, DX
	ORL     DX, R12
	RORXL   $16, R12, DX
	ORL     DX, R12
	RORXL   $8, R12, DX
	ORL     DX, R12
	MOVBLZX R12, R12

	XORL R9, R9
	XORL R13, R13
	SPAN(R8, 0)
	SPAN(R11, 1)
	SPAN(R12, 2)

	// X0 becomes the leaf's origin, X1 and X2 its corners.
	TZCNTQ       BX, DX
	RORXL        $(32-9), AX, R8
	LEAL         (R8)(DX*8), DX
	VMOVD        DX, X0
	VPBROADCASTD X0, X0
	VPSRLVD      X9, X0, X0
	VPAND        X10, X0, X0
	VPADDD       X8, X0, X0
	VMOVD        R9, X1
	VMOVD        R13, X2
	VPMOVZXBD    X1, X1
	VPMOVZXBD    X2, X2
	VPADDD       X0, X1, X1
	VPADDD       X0, X2, X2
	VPMINSD      X1, X11, X11
	VPMAXSD      X2, X12, X12
	SUBL         R9, R13
	ORL          $(const_leafFlags<<24), R13
	VPINSRD      $3, R13, X1, X1
	VMOVDQU      X1, (SI)                    // Min, Extent and Flags

	ADDQ  $const_leafSize, SI
	BLSRQ BX, BX
	JNZ   leaf

nextWord:
	NEXT(1, word)
	MOVQ    box+48(FP), DX
	VMOVDQU X11, (DX)
	VMOVQ   X12, 12(DX)
	VPEXTRD $2, X12, 20(DX)
	MOVB    $1, ret+56(FP)
	VZEROUPPER
	RET

empty:
	MOVB $0, ret+56(FP)
	VZEROUPPER
	RET
