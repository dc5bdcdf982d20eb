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

// AHEAD is how many words are on their way from memory.
#define AHEAD 32

// FETCH notes the address of voxel AX's word on the stack, and asks for it.
#define FETCH(prefetch) \
	MOVL   Block_Node(DI)(AX*4), DX; \
	MOVL   Block_X(DI)(AX*4), R8;    \
	IMUL3Q $const_leafSize, DX, DX;  \
	ANDL   $7, R8;                   \
	ADDQ   SI, DX;                   \
	LEAQ   const_leafMask(DX)(R8*8), DX; \
	MOVQ   DX, (SP)(AX*8);           \
	prefetch

// LOOK loads the address of voxel BX's word into DX and its new bits into R8,
// and counts it in R10 if there are any.
#define LOOK \
	MOVQ  (SP)(BX*8), DX;               \
	MOVQ  (DX), R8;                     \
	ANDNQ Block_Bits(DI)(BX*8), R8, R8; \
	CMPQ  R8, $1;                       \
	SBBQ  $-1, R10

#define SET_ALWAYS LOOK; LOCK; ORQ R8, (DX)
#define SET_IF_NEW LOOK; TESTQ R8, R8; JZ 3(PC); LOCK; ORQ R8, (DX)

// PIPELINE fetches for voxel AX while it sets voxel BX, AHEAD behind.
#define PIPELINE(prefetch, set, lead, both, rest) \
lead:                  \
	FETCH(prefetch);   \
	INCQ AX;           \
	CMPQ AX, CX;       \
	JGE  rest;         \
	CMPQ AX, $AHEAD;   \
	JLT  lead;         \
both:                  \
	FETCH(prefetch);   \
	set;               \
	INCQ BX;           \
	NEXT(1, both);     \
rest:                  \
	set;               \
	INCQ BX;           \
	CMPQ BX, CX;       \
	JLT  rest

// Where many words change, a branch on each would be mispredicted, and a line
// fetched for reading would have to be fetched again. Where few do, lines stay shared.
//
// func setBitsAsm(b *Block, leaves []layout.Leaf, mostlyNew bool) int
TEXT ·setBitsAsm(SB), 0, $2048-48 // a word for each of BlockSize voxels
	NO_LOCAL_POINTERS
	MOVQ b+0(FP), DI
	MOVQ leaves_base+8(FP), SI
	MOVQ Block_N(DI), CX
	XORL AX, AX
	XORL BX, BX
	XORL R10, R10
	CMPB mostlyNew+32(FP), $0
	JEQ  leadOld
	PIPELINE(PREFETCHW_DX, SET_ALWAYS, leadNew, bothNew, restNew)
	JMP  done
	PIPELINE(PREFETCH_DX, SET_IF_NEW, leadOld, bothOld, restOld)

done:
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
