//go:build !purego

#include "go_asm.h"
#include "funcdata.h"
#include "asm_amd64.h"

// func Prefetch(lines []unsafe.Pointer)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ lines_base+0(FP), SI
	MOVQ lines_len+8(FP), CX
	MOVQ $-1, AX
	JMP  next

loop:
	MOVQ       (SI)(AX*8), DX
	PREFETCHT0 (DX)

next:
	NEXT(1, loop)
	RET

// The assembler has no name for PREFETCHW (DX).
#define PREFETCHW_DX BYTE $0x0f; BYTE $0x0d; BYTE $0x0a
#define PREFETCH_DX  PREFETCHT0 (DX)

// Both functions below OR bits into words all over memory. They list the words'
// addresses on the stack. Then they ask for each word AHEAD voxels before they set it.
#define AHEAD 32

#define LEAF_BITS(i) MOVQ (Block_Bits+8*i)(DI)(AX*8), R9

#define LOWER_BITS(i) \
	MOVL  (Block_Slot+4*i)(DI)(AX*4), R9; \
	SHLXQ R9, R11, R9

// The setters count the words that change in R10. Where many do, a branch on
// each would be mispredicted, and a line fetched for reading would have to be
// fetched again. Where few do, the lines stay shared between cores.
#define SET_ALWAYS(i) \
	MOVQ  (8*i)(SP)(AX*8), DX; \
	MOVQ  (DX), R8;            \
	ANDNQ R9, R8, R8;          \
	CMPQ  R8, $1;              \
	SBBQ  $-1, R10;            \
	LOCK; ORQ R9, (DX)

#define SET_IF_NEW(i) \
	MOVQ  (8*i)(SP)(AX*8), DX; \
	MOVQ  (DX), R8;            \
	ANDNQ R9, R8, R8;          \
	JZ    4(PC);               \
	INCQ  R10;                 \
	LOCK; ORQ R9, (DX)

#define STEP(i, prefetch, bits, set) \
	MOVQ (8*(AHEAD+i))(SP)(AX*8), DX; \
	prefetch; bits(i); set(i)

#define PIPELINE(prefetch, bits, set, lead, both, rest) \
lead:                             \
	MOVQ (SP)(AX*8), DX;          \
	prefetch;                     \
	INCQ AX;                      \
	CMPQ AX, R12;                 \
	JLT  lead;                    \
	XORL AX, AX;                  \
	TESTQ BX, BX;                 \
	JLE  rest;                    \
both:                             \
	STEP(0, prefetch, bits, set); \
	STEP(1, prefetch, bits, set); \
	STEP(2, prefetch, bits, set); \
	STEP(3, prefetch, bits, set); \
	ADDQ $4, AX;                  \
	CMPQ AX, BX;                  \
	JLT  both;                    \
rest:                             \
	bits(0); set(0);              \
	NEXT(1, rest)

// SET_ALL picks the setter by mostlyNew in R13. R12 is the voxels in the lead, and BX those after it.
#define SET_ALL(bits) \
	VZEROUPPER;                                                           \
	XORL    AX, AX;                                                       \
	XORL    R10, R10;                                                     \
	MOVL    $AHEAD, R12;                                                  \
	CMPQ    CX, R12;                                                      \
	CMOVQLT CX, R12;                                                      \
	LEAQ    -AHEAD(CX), BX;                                               \
	TESTL   R13, R13;                                                     \
	JEQ     few;                                                          \
	PIPELINE(PREFETCHW_DX, bits, SET_ALWAYS, leadMany, bothMany, restMany); \
	JMP     done;                                                         \
few:                                                                      \
	PIPELINE(PREFETCH_DX, bits, SET_IF_NEW, leadFew, bothFew, restFew);   \
done:

// func setBitsAVX2(b *Block, leaves []layout.Leaf, mostlyNew bool) int
TEXT ·setBitsAVX2(SB), 0, $2048-48 // an address for each of BlockSize voxels
	NO_LOCAL_POINTERS
	MOVQ         b+0(FP), DI
	MOVQ         Block_N(DI), CX
	SPLAT64(const_leafMask, X8, Y8)
	VPBROADCASTQ leaves_base+8(FP), Y0
	VPADDQ       Y0, Y8, Y8
	SPLAT64(const_leafSize, X9, Y9)
	SPLAT64(7, X10, Y10)
	XORL         AX, AX

list:
	VPMOVZXDQ Block_Node(DI)(AX*4), Y0
	VPMOVZXDQ Block_X(DI)(AX*4), Y1
	VPMULUDQ  Y9, Y0, Y0
	VPAND     Y10, Y1, Y1
	VPSLLQ    $3, Y1, Y1
	VPADDQ    Y8, Y0, Y0
	VPADDQ    Y1, Y0, Y0
	VMOVDQU   Y0, (SP)(AX*8)
	NEXT(4, list)
	MOVBLZX   mostlyNew+32(FP), R13
	SET_ALL(LEAF_BITS)
	MOVQ      R10, ret+40(FP)
	RET

// SLAB loads the start of the slab of voxel i into each quarter of y.
#define SLAB(i, y) \
	MOVL         (Block_Node+4*i)(DI)(AX*4), DX; \
	SHRL         $const_SlabBits, DX;            \
	VPBROADCASTQ (SI)(DX*8), y

// func markLeavesAVX2(b *Block, slabs []*ChildMask, mostlyNew bool) int
TEXT ·markLeavesAVX2(SB), 0, $2048-48
	NO_LOCAL_POINTERS
	MOVQ b+0(FP), DI
	MOVQ slabs_base+8(FP), SI
	MOVQ Block_N(DI), CX
	MOVL $1, R11
	XORL AX, AX

	// The place in a slab and the slot together fill 32 bits.
list:
	VMOVDQU   Block_Node(DI)(AX*4), X0
	VPSLLD    $(32-const_SlabBits), X0, X0
	VPOR      Block_Slot(DI)(AX*4), X0, X0
	VPSRLD    $6, X0, X0
	VPSLLD    $3, X0, X0
	VPMOVZXDQ X0, Y0
	SLAB(0, Y1)
	SLAB(1, Y2)
	SLAB(2, Y3)
	SLAB(3, Y4)
	VPBLENDD  $0x0c, Y2, Y1, Y1
	VPBLENDD  $0xc0, Y4, Y3, Y3
	VPBLENDD  $0xf0, Y3, Y1, Y1
	VPADDQ    Y1, Y0, Y0
	VMOVDQU   Y0, (SP)(AX*8)
	NEXT(4, list)
	MOVBLZX   mostlyNew+32(FP), R13
	SET_ALL(LOWER_BITS)
	MOVQ      R10, ret+40(FP)
	RET

// func streamAVX2(table []int64, children []uint64, first, step int64)
TEXT ·streamAVX2(SB), NOSPLIT, $0-64
	MOVQ         table_base+0(FP), DI
	MOVQ         children_base+24(FP), SI
	MOVQ         children_len+32(FP), CX
	MOVQ         first+48(FP), R8
	MOVQ         step+56(FP), R9
	VPBROADCASTQ step+56(FP), Y9
	VPXOR        Y10, Y10, Y10
	LEAQ         ·nibbleRanks(SB), R10
	XORL         AX, AX

word:
	MOVQ (SI)(AX*8), BX
	LEAQ 512(DI), R11

nibble:
	TESTQ        BX, BX
	JZ           zeros
	MOVL         BX, DX
	SHRQ         $4, BX
	ANDL         $15, DX
	SHLL         $5, DX
	VMOVDQU      (R10)(DX*1), Y0
	VMOVQ        R8, X1
	VPBROADCASTQ X1, Y1
	VPMULUDQ     Y9, Y0, Y2
	VPADDQ       Y2, Y1, Y1
	VBLENDVPD    Y0, Y10, Y1, Y1
	VMOVNTDQ     Y1, (DI)
	ADDQ         $32, DI
	POPCNTL      DX, DX
	IMULQ        R9, DX
	ADDQ         DX, R8
	JMP          nibble

zero:
	VMOVNTDQ Y10, (DI)
	ADDQ     $32, DI

zeros:
	CMPQ DI, R11
	JCS  zero
	NEXT(1, word)
	SFENCE
	VZEROUPPER
	RET
