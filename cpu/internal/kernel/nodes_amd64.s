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

// Both functions below OR bits into words all over memory. They ask for the word of
// voxel AX, and note its address on the stack, while they set that of voxel BX.
#define AHEAD 32

#define LEAF_WORD \
	MOVL   Block_Node(DI)(AX*4), DX;     \
	MOVL   Block_X(DI)(AX*4), R8;        \
	IMUL3Q $const_leafSize, DX, DX;      \
	ANDL   $7, R8;                       \
	ADDQ   SI, DX;                       \
	LEAQ   const_leafMask(DX)(R8*8), DX; \
	MOVQ   DX, (SP)(AX*8)

#define LEAF_BITS MOVQ Block_Bits(DI)(BX*8), R9

// The place in a slab and the slot together fill 32 bits.
#define LOWER_WORD \
	MOVL Block_Node(DI)(AX*4), DX;    \
	MOVL Block_Slot(DI)(AX*4), R8;    \
	MOVL DX, R9;                      \
	SHRL $const_SlabBits, DX;         \
	SHLL $(32-const_SlabBits), R9;    \
	ORL  R8, R9;                      \
	SHRL $6, R9;                      \
	MOVQ (SI)(DX*8), DX;              \
	LEAQ (DX)(R9*8), DX;              \
	MOVQ DX, (SP)(AX*8)

#define LOWER_BITS \
	MOVL  Block_Slot(DI)(BX*4), R9; \
	SHLXQ R9, R11, R9

// The setters count the words that change in R10. Where many do, a branch on
// each would be mispredicted, and a line fetched for reading would have to be
// fetched again. Where few do, the lines stay shared between cores.
#define SET_ALWAYS \
	MOVQ  (SP)(BX*8), DX; \
	MOVQ  (DX), R8;       \
	ANDNQ R9, R8, R8;     \
	CMPQ  R8, $1;         \
	SBBQ  $-1, R10;       \
	LOCK; ORQ R9, (DX)

#define SET_IF_NEW \
	MOVQ  (SP)(BX*8), DX; \
	MOVQ  (DX), R8;       \
	ANDNQ R9, R8, R8;     \
	JZ    4(PC);          \
	INCQ  R10;            \
	LOCK; ORQ R9, (DX)

#define PIPELINE(word, prefetch, bits, set, lead, both, rest) \
	XORL AX, AX;     \
	XORL BX, BX;     \
	XORL R10, R10;   \
lead:                \
	word; prefetch;  \
	INCQ AX;         \
	CMPQ AX, CX;     \
	JGE  rest;       \
	CMPQ AX, $AHEAD; \
	JLT  lead;       \
both:                \
	word; prefetch;  \
	bits; set;       \
	INCQ BX;         \
	NEXT(1, both);   \
rest:                \
	bits; set;       \
	INCQ BX;         \
	CMPQ BX, CX;     \
	JLT  rest

// SET_ALL picks the setter by the zero flag.
#define SET_ALL(word, bits) \
	JEQ few;                                                                    \
	PIPELINE(word, PREFETCHW_DX, bits, SET_ALWAYS, leadMany, bothMany, restMany); \
	JMP done;                                                                   \
few:                                                                            \
	PIPELINE(word, PREFETCH_DX, bits, SET_IF_NEW, leadFew, bothFew, restFew);   \
done:

// func setBitsAsm(b *Block, leaves []layout.Leaf, mostlyNew bool) int
TEXT ·setBitsAsm(SB), 0, $2048-48 // an address for each of BlockSize voxels
	NO_LOCAL_POINTERS
	MOVQ b+0(FP), DI
	MOVQ leaves_base+8(FP), SI
	MOVQ Block_N(DI), CX
	CMPB mostlyNew+32(FP), $0
	SET_ALL(LEAF_WORD, LEAF_BITS)
	MOVQ R10, ret+40(FP)
	RET

// func markLeavesAsm(b *Block, slabs []*ChildMask, mostlyNew bool) int
TEXT ·markLeavesAsm(SB), 0, $2048-48
	NO_LOCAL_POINTERS
	MOVQ b+0(FP), DI
	MOVQ slabs_base+8(FP), SI
	MOVQ Block_N(DI), CX
	MOVL $1, R11
	CMPB mostlyNew+32(FP), $0
	SET_ALL(LOWER_WORD, LOWER_BITS)
	MOVQ R10, ret+40(FP)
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
