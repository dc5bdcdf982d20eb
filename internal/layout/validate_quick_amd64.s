//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// PUSHCOUNT appends the set bits of a mask word to the fields of 9 bits in AX.
#define PUSHCOUNT(word) \
	POPCNTQ (Leaf_Mask+8*word)(SI), BX \
	SHLQ    $9, AX                     \
	ORQ     BX, AX

// func sumUpLeavesAVX2(leaves *Leaf, count int, rules *leafRules, extents *[256]uint64, sums *leafSums) bool
// Go twin: treeChecker.checkLeaves.
TEXT ·sumUpLeavesAVX2(SB), NOSPLIT, $0-41
	MOVQ    leaves+0(FP), SI
	MOVQ    count+8(FP), CX
	MOVQ    rules+16(FP), R8
	MOVQ    extents+24(FP), R9
	XORQ    R10, R10                 // voxels
	MOVQ    $0x0040201008040201, R11 // adds each field to those above it
	MOVQ    $0x12FFFFFF00070707, R12 // what counts of the gathered bytes
	MOVQ    $0x0200000000000000, R13 // the flags: a box, and no statistics
	MOVQ    $0x0F0E0D0C80080400, AX  // gathers Min's low bytes, 0, Extent and Flags
	VMOVQ   AX, X7
	VPXOR   Y6, Y6, Y6
	VPCMPEQD X4, X4, X4
	VPSLLD  $31, X4, X5              // the greatest corner
	VPSRLD  $1, X4, X4               // the least corner
	IMUL3Q  $3, leafRules_size(R8), DI // eight times this ahead is fetched early
	MOVB    $0, ret+40(FP)

leaf:
	PREFETCHT0 (SI)(DI*8)
	PREFETCHT0 64(SI)(DI*8)

	// The packed counts, and the range of the indexes.
	POPCNTQ (Leaf_Mask+8*6)(SI), AX
	PUSHCOUNT(5)
	PUSHCOUNT(4)
	PUSHCOUNT(3)
	PUSHCOUNT(2)
	PUSHCOUNT(1)
	PUSHCOUNT(0)
	IMULQ   R11, AX
	BTRQ    $63, AX
	MOVQ    Leaf_Counts(SI), BX
	XORQ    AX, BX
	TESTQ   BX, leafRules_countBits(R8)
	JNZ     done
	SHRQ    $54, AX
	POPCNTQ (Leaf_Mask+8*7)(SI), BX
	ADDQ    BX, AX
	ADDQ    AX, R10
	CMPQ    leafRules_values(R8), $0
	JEQ     planes
	CMPQ    AX, leafRules_leastIndexes(R8)
	CMOVQCS leafRules_leastIndexes(R8), AX
	MOVQ    Leaf_First(SI), BX
	TESTQ   BX, BX
	JZ      done
	ADDQ    BX, AX
	JCS     done
	CMPQ    AX, leafRules_values(R8)
	JHI     done

planes:
	// The occupied planes of each axis: x in AX, y in BX, z in DX.
	VMOVDQU      Leaf_Mask(SI), Y0
	VMOVDQU      (Leaf_Mask+32)(SI), Y1
	VPCMPEQQ     Y6, Y0, Y2
	VPCMPEQQ     Y6, Y1, Y3
	VMOVMSKPD    Y2, AX
	VMOVMSKPD    Y3, BX
	SHLL         $4, BX
	ORL          BX, AX
	XORL         $255, AX
	VPOR         Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPOR         X1, X0, X0
	VPSRLDQ      $8, X0, X1
	VPOR         X1, X0, X0
	VPCMPEQB     X6, X0, X1
	VPMOVMSKB    X1, BX
	NOTL         BX
	MOVBLZX      BX, BX
	VPSRLQ       $32, X0, X1
	VPOR         X1, X0, X0
	VPSRLQ       $16, X0, X1
	VPOR         X1, X0, X0
	VPSRLQ       $8, X0, X1
	VPOR         X1, X0, X0
	VPEXTRB      $0, X0, DX

	// The box that they give must be the stored one.
	MOVQ      (R9)(DX*8), DX
	SHLQ      $8, DX
	ORQ       (R9)(BX*8), DX
	SHLQ      $8, DX
	ORQ       (R9)(AX*8), DX
	ORQ       R13, DX
	VMOVDQU   (SI), X0
	VPSHUFB   X7, X0, X1
	VMOVQ     X1, AX
	ANDQ      R12, AX
	CMPQ      AX, DX
	JNE       done
	VPMOVZXBD Leaf_Extent(SI), X1
	VPADDD    X0, X1, X1
	VPMINSD   X0, X4, X4
	VPMAXSD   X1, X5, X5

	ADDQ leafRules_size(R8), SI
	DECQ CX
	JNZ  leaf

	MOVQ    sums+32(FP), DI
	VMOVDQU X4, leafSums_low(DI)
	VMOVDQU X5, leafSums_high(DI)
	MOVQ    R10, leafSums_voxels(DI)
	MOVB    $1, ret+40(FP)

done:
	VZEROUPPER
	RET

// The leaf that lies this far ahead is fetched early.
#define LOOKAHEAD (3*(Leaf__size+2*const_LeafSlots))

// func neverFallsAVX2(running *[LeafSlots]uint16) bool
TEXT ·neverFallsAVX2(SB), NOSPLIT, $0-9
	MOVQ running+0(FP), SI
	LEAQ (2*const_LeafSlots-34)(SI), DI

	// A difference that stops at 0 is 0 unless the counts fall. The last step
	// overlaps the one before it, and is taken first.
	VMOVDQU    (DI), Y0
	VPSUBUSW   2(DI), Y0, Y0
	PREFETCHT0 (LOOKAHEAD-128)(SI)
	PREFETCHT0 (LOOKAHEAD-64)(SI)

step:
	PREFETCHT0 LOOKAHEAD(SI)

	VMOVDQU  (SI), Y1
	VPSUBUSW 2(SI), Y1, Y1
	VPOR     Y1, Y0, Y0
	ADDQ     $32, SI
	CMPQ     SI, DI
	JCS      step
	VPTEST   Y0, Y0
	SETEQ    ret+8(FP)
	VZEROUPPER
	RET
