//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// func slotsAVX2(b *Block, out *[BlockSize + ahead]uint32, shift, width uint)
TEXT ·slotsAVX2(SB), NOSPLIT, $0-32
	MOVQ         b+0(FP), DI
	MOVQ         out+8(FP), SI
	MOVQ         shift+16(FP), AX
	MOVQ         width+24(FP), BX
	VMOVD        AX, X3
	VPBROADCASTD X3, Y3
	VMOVD        BX, X4
	VPBROADCASTD X4, Y4
	VPCMPEQD     Y6, Y6, Y6
	VPSLLVD      Y4, Y6, Y5 // the bits to drop
	MOVQ         Block_N(DI), CX
	XORL         AX, AX

#define AXIS(column, v) \
	VMOVDQU column(DI)(AX*4), v; \
	VPSRLVD Y3, v, v;            \
	VPANDN  v, Y5, v

loop:
	AXIS(Block_X, Y0)
	AXIS(Block_Y, Y1)
	AXIS(Block_Z, Y2)
	VPSLLVD Y4, Y0, Y0
	VPOR    Y1, Y0, Y0
	VPSLLVD Y4, Y0, Y0
	VPOR    Y2, Y0, Y0
	VMOVDQU Y0, (SI)(AX*4)
	NEXT(8, loop)
	VZEROUPPER
	RET

// PLACES sets R10 and R11 to the offsets of the mask word and the table entry of
// a voxel, R8 to its link and R9 to its slot.
#define PLACES(voxel) \
	MOVQ  (Search_Links+8*voxel)(DI)(AX*8), R8; \
	MOVL  (Search_slots+4*voxel)(DI)(AX*4), R9; \
	MOVQ  R8, R11;                              \
	ANDQ  $-2, R11;                             \
	MOVL  R9, R10;                              \
	SHRL  $6, R10;                              \
	LEAQ  (R11)(R10*8), R10;                    \
	MOVL  R9, DX;                               \
	IMULL R13, DX;                              \
	ADDQ  DX, R11

// func descendAsm(s *Search, children *uint64, table *int64, size, entrySize int)
TEXT ·descendAsm(SB), NOSPLIT, $0-40
	MOVQ s+0(FP), DI
	MOVQ children+8(FP), SI
	MOVQ table+16(FP), BX
	MOVQ size+24(FP), R12
	MOVQ entrySize+32(FP), R13
	MOVQ Block_N(DI), CX
	XORL AX, AX

loop:
	PLACES(const_ahead)
	PREFETCHT0 (SI)(R10*1)
	PREFETCHT0 (BX)(R11*1)
	PLACES(0)
	SHRXQ      R9, (SI)(R10*1), DX
	ANDL       R8, DX
	ANDL       $1, DX
	NEGQ       DX
	SUBQ       R12, R8
	ADDQ       (BX)(R11*1), R8
	ANDQ       DX, R8
	MOVQ       R8, Search_Links(DI)(AX*8)
	NEXT(1, loop)
	RET

// countFields holds BEXTR's control for the count before each word of a leaf.
DATA ·countFields+0(SB)/8, $0x0000090000000000
DATA ·countFields+8(SB)/8, $0x0000091200000909
DATA ·countFields+16(SB)/8, $0x000009240000091b
DATA ·countFields+24(SB)/8, $0x000009360000092d
GLOBL ·countFields(SB), RODATA|NOPTR, $32

// WORD_START sets a register to the stored index of the first voxel from word x
// of a leaf on. R14 points to countFields.
#define WORD_START(leaf, x, to) \
	MOVL   (R14)(x*4), to;                \
	BEXTRQ to, const_leafCounts(leaf), to; \
	ADDQ   const_leafFirst(leaf), to

// func endSearchAsm(s *Search, leaves *layout.Leaf, base int)
TEXT ·endSearchAsm(SB), NOSPLIT, $0-24
	MOVQ s+0(FP), DI
	MOVQ leaves+8(FP), SI
	MOVQ base+16(FP), R12
	LEAQ ·countFields(SB), R14
	MOVQ Search_voxels(DI), CX
	MOVQ $-1, BX // the run
	XORL AX, AX

loop:
	TESTB $63, AX
	JNZ   voxel
	MOVL  AX, DX
	SHRL  $3, DX
	MOVQ  Search_starts(DI)(DX*1), R13

voxel:
	SHRQ       $1, R13
	ADCQ       $0, BX
	MOVQ       (Search_Links+8*const_ahead)(DI)(BX*8), DX
	PREFETCHT0 const_leafMask(SI)(DX*1)
	PREFETCHT0 const_leafCounts(SI)(DX*1)
	MOVQ       Search_Links(DI)(BX*8), R8
	MOVL       Search_inLeaf(DI)(AX*4), R9
	LEAQ       (SI)(R8*1), R10
	ANDQ       $-2, R10
	MOVL       R9, R11
	SHRL       $6, R11
	NOTL       R9
	SHLXQ      R9, const_leafMask(R10)(R11*8), R9
	WORD_START(R10, R11, DX)
	POPCNTQ    R9, R10
	ADDQ       R12, DX
	LEAQ       -2(DX)(R10*1), DX
	SHRQ       $63, R9
	ANDL       R8, R9
	DECQ       R9
	ORQ        R9, DX
	MOVQ       DX, Search_Index(DI)(AX*8)
	NEXT(1, loop)
	RET

// EMPTY_WORDS sets a bit of a register for each word of a leaf that has none of
// the bits in low and high, for its two halves. Y7 is zero.
#define EMPTY_WORDS(leaf, low, high, to) \
	VPAND     const_leafMask(leaf), low, Y0;       \
	VPAND     (const_leafMask+32)(leaf), high, Y1; \
	VPCMPEQQ  Y7, Y0, Y0;                          \
	VPCMPEQQ  Y7, Y1, Y1;                          \
	VPACKSSDW Y1, Y0, Y0;                          \
	VPERMQ    $0xd8, Y0, Y0;                       \
	VMOVMSKPS Y0, to

// func pairVoxelsAVX2(pairs *[layout.LeafSlots]Pair, to, from *layout.Leaf, start Pair) int
TEXT ·pairVoxelsAVX2(SB), NOSPLIT, $0-48
	MOVQ    pairs+0(FP), DI
	MOVQ    to+8(FP), SI
	MOVQ    from+16(FP), BX
	LEAQ    ·countFields(SB), R14
	VPXOR   Y7, Y7, Y7
	VMOVDQU const_leafMask(BX), Y2
	VMOVDQU (const_leafMask+32)(BX), Y3
	EMPTY_WORDS(SI, Y2, Y3, CX)
	VZEROUPPER
	XORL    $0xff, CX
	JZ      done

word:
	TZCNTL CX, DX
	WORD_START(SI, DX, R10)
	WORD_START(BX, DX, R11)
	ADDQ   start_To+24(FP), R10
	ADDQ   start_From+32(FP), R11
	MOVQ   const_leafMask(SI)(DX*8), R8
	MOVQ   const_leafMask(BX)(DX*8), R9
	MOVQ   R8, AX
	ANDQ   R9, AX

voxel:
	TZCNTQ  AX, DX
	BZHIQ   DX, R8, R12
	BZHIQ   DX, R9, R13
	POPCNTQ R12, R12
	POPCNTQ R13, R13
	LEAQ    -1(R10)(R12*1), R12
	LEAQ    -1(R11)(R13*1), R13
	MOVQ    R12, Pair_To(DI)
	MOVQ    R13, Pair_From(DI)
	ADDQ    $Pair__size, DI
	BLSRQ   AX, AX
	JNZ     voxel
	BLSRL   CX, CX
	JNZ     word

done:
	SUBQ pairs+0(FP), DI
	SHRQ $4, DI
	MOVQ DI, ret+40(FP)
	RET

// PAINT_WORD writes the voxels in AX of the word in R8. R9 is the place of the
// word's bit 0, R10 the index of its first voxel, and R11 what a step in y
// adds to eight in z.
#define PAINT_WORD(store, loop) \
loop:                              \
	TZCNTQ  AX, DX;                \
	BZHIQ   DX, R8, R12;           \
	POPCNTQ R12, R12;              \
	ADDQ    R10, R12;              \
	MOVL    DX, R13;               \
	SHRL    $3, R13;               \
	IMULQ   Brush_StepZ(DI), DX;   \
	IMULQ   R11, R13;              \
	ADDQ    R9, DX;                \
	store   R12, (DX)(R13*1);      \
	BLSRQ   AX, AX;                \
	JNZ     loop;                  \
	BLSRL   CX, CX;                \
	JNZ     word

// func paintAVX2(b *Brush, canvas unsafe.Pointer, leaves *layout.Leaf)
TEXT ·paintAVX2(SB), NOSPLIT, $8-24
	MOVQ   b+0(FP), DI
	LEAQ   ·countFields(SB), R14
	VPXOR  Y7, Y7, Y7
	IMUL3Q $-8, Brush_StepZ(DI), R11
	ADDQ   Brush_StepY(DI), R11
	IMUL3Q $Stroke__size, Brush_N(DI), AX
	LEAQ   Brush_Strokes(DI), BX
	ADDQ   BX, AX
	MOVQ   AX, end-8(SP)
	MOVQ   leaves+16(FP), SI

fetch:
	SUBQ       $Stroke__size, AX
	MOVQ       Stroke_Leaf(AX), DX
	PREFETCHT0 const_leafMask(SI)(DX*1)
	PREFETCHT0 const_leafCounts(SI)(DX*1)
	CMPQ       AX, BX
	JHI        fetch

stroke:
	MOVQ         Stroke_Leaf(BX), SI
	ANDQ         $-2, SI
	ADDQ         leaves+16(FP), SI
	VPBROADCASTQ Stroke_Bits(BX), Y2
	EMPTY_WORDS(SI, Y2, Y2, CX)
	ANDNQ        Stroke_Words(BX), CX, CX
	JZ           next

word:
	TZCNTL CX, R9
	WORD_START(SI, R9, R10)
	ADDQ   Brush_Base(DI), R10
	DECQ   R10
	MOVQ   const_leafMask(SI)(R9*8), R8
	IMULQ  Brush_StepX(DI), R9
	ADDQ   Stroke_At(BX), R9
	ADDQ   canvas+8(FP), R9
	MOVQ   Stroke_Bits(BX), AX
	ANDQ   R8, AX
	CMPQ   Brush_Size(DI), $4
	JEQ    narrow
	PAINT_WORD(MOVQ, wide)
	JMP    next
	PAINT_WORD(MOVL, narrow)

next:
	ADDQ $Stroke__size, BX
	CMPQ BX, end-8(SP)
	JCS  stroke
	VZEROUPPER
	RET
