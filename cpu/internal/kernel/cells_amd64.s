//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// In this file a vector holds the three axes of one point.

// BEGIN_PLACING takes the size of a number, and how to put one in each lane.
#define BEGIN_PLACING(size, broadcast) \
	MOVQ      cells_base+0(FP), SI;                        \
	MOVQ      cells_len+8(FP), CX;                         \
	MOVQ      b+24(FP), DI;                                \
	MOVQ      rows+32(FP), BX;                             \
	MOVQ      pitch+40(FP), R8;                            \
	MOVQ      how+48(FP), R9;                              \
	broadcast ((const_placingTranslation+0)*size)(R9), Y7; \
	broadcast ((const_placingTranslation+1)*size)(R9), Y8; \
	broadcast ((const_placingTranslation+2)*size)(R9), Y9; \
	broadcast (const_placingBias*size)(R9), Y10;           \
	SPLAT64(ONE64, X11, Y11);                              \
	SPLAT32(1, X12, X12);                                  \
	SPLAT32(0x80000002, X13, X13);                         \
	SPLAT32(7, X14, X14);                                  \
	MOVL      (const_placingAxes*size)(R9), R10;           \
	LEAQ      ·crossings(SB), R11;                         \
	MOVQ      Block_N(DI), R12;                            \
	IMUL3Q    $(2*const_BlockSize), R8, R13;               \
	XORL      AX, AX

#define PROBES(axis, column) \
	VPBROADCASTD (4*axis)(SP), Y0;                            \
	VPADDD       (crossing_steps+32*axis)(R11)(DX*1), Y0, Y0; \
	VMOVDQU      Y0, column(DI)(R12*4)

// END_PLACING makes a cell of the float64 position in Y0, and goes on to the next
// point. What is not in int32 converts to its least, so one test finds both ends.
#define END_PLACING \
	VROUNDPD     FLOOR, Y0, Y1;                      \
	VCVTTPD2DQY  Y1, X2;                             \
	VPADDD       X12, X2, X3;                        \
	VPCMPGTD     X3, X13, X3;                        \
	VMOVMSKPS    X3, DX;                             \
	TESTL        DX, DX;                             \
	JNZ          done;                               \
	CMPQ         R12, $(const_BlockSize-8);          \
	JGT          done;                               \
	VMOVDQU      X2, (SP);                           \
	VSUBPD       Y1, Y0, Y0;                         \
	VSUBPD       Y0, Y11, Y1;                        \
	VUNPCKLPD    Y0, Y1, Y3;                         \
	VUNPCKHPD    X0, X1, X0;                         \
	VMOVUPD      X3, Cell_Shares(SI);                \
	VMOVUPD      X0, (Cell_Shares+16)(SI);           \
	VEXTRACTF128 $1, Y3, (Cell_Shares+32)(SI);       \
	VPAND        X14, X2, X2;                        \
	VPCMPEQD     X14, X2, X3;                        \
	VPACKUSDW    X2, X2, X2;                         \
	VPACKUSWB    X2, X2, X2;                         \
	VMOVD        X2, Cell_inLeaf(SI);                \
	VMOVMSKPS    X3, DX;                             \
	ANDL         R10, DX;                            \
	MOVB         DX, Cell_crossing(SI);              \
	MOVL         R12, Cell_firstProbe(SI);           \
	MOVB         $const_AllCorners, Cell_Inside(SI); \
	IMUL3L       $crossing__size, DX, DX;            \
	PROBES(0, Block_X);                              \
	PROBES(1, Block_Y);                              \
	PROBES(2, Block_Z);                              \
	ADDQ         crossing_leaves(R11)(DX*1), R12;    \
	PREFETCHT0   (BX)(R13*1);                        \
	ADDQ         R8, BX;                             \
	ADDQ         $Cell__size, SI;                    \
	NEXT(1, loop);                                   \
done:                                                \
	MOVQ         R12, Block_N(DI);                   \
	MOVQ         AX, ret+56(FP);                     \
	VZEROUPPER;                                      \
	RET

// func place32AVX2(cells []Cell, b *Block, rows unsafe.Pointer, pitch int, how *placing[float32]) int
TEXT ·place32AVX2(SB), NOSPLIT, $16-64
	BEGIN_PLACING(4, VBROADCASTSS)

loop:
	VBROADCASTSS (BX), X2
	VBROADCASTSS 4(BX), X1
	VBROADCASTSS 8(BX), X0
	VSUBPS       X7, X2, X2
	VSUBPS       X8, X1, X1
	VSUBPS       X9, X0, X0
	VMULPS       32(R9), X0, X0
	VFMADD231PS  16(R9), X1, X0
	VFMADD231PS  (R9), X2, X0
	VADDPS       X10, X0, X0
	VCVTPS2PD    X0, Y0
	END_PLACING

// func place64AVX2(cells []Cell, b *Block, rows unsafe.Pointer, pitch int, how *placing[float64]) int
TEXT ·place64AVX2(SB), NOSPLIT, $16-64
	BEGIN_PLACING(8, VBROADCASTSD)

loop:
	VBROADCASTSD (BX), Y2
	VBROADCASTSD 8(BX), Y1
	VBROADCASTSD 16(BX), Y0
	VSUBPD       Y7, Y2, Y2
	VSUBPD       Y8, Y1, Y1
	VSUBPD       Y9, Y0, Y0
	VMULPD       64(R9), Y0, Y0
	VFMADD231PD  32(R9), Y1, Y0
	VFMADD231PD  (R9), Y2, Y0
	VADDPD       Y10, Y0, Y0
	END_PLACING

// emptyLeaf stands in for the leaves that a grid lacks.
GLOBL emptyLeaf<>(SB), RODATA|NOPTR, $const_leafSize

// WORD sets R12 to the word of the corners at x + step, and R13 to the control for its count.
#define WORD(step) \
	MOVBLZX Cell_inLeaf(SI), R12;  \
	ADDL    $step, R12;            \
	ANDL    $7, R12;               \
	LEAQ    ·countFields(SB), R13; \
	MOVL    (R13)(R12*4), R13

// CORNER finds the row of corner k, and shifts whether it is active into R14. R9
// points to the cell's leaves, R10 to its crossing, and R11 to its shifts.
#define CORNER(k) \
	MOVBLZX (crossing_probes+k)(R10), AX;      \
	MOVQ    (R9)(AX*8), AX;                    \
	MOVBLZX (k&3)(R11), DX;                    \
	SHLXQ   DX, const_leafMask(AX)(R12*8), DX; \
	BEXTRQ  R13, const_leafCounts(AX), CX;     \
	ADDQ    const_leafFirst(AX), CX;           \
	POPCNTQ DX, AX;                            \
	ADDQ    AX, CX;                            \
	IMULQ   R8, CX;                            \
	ADDQ    BX, CX;                            \
	ADDQ    DX, DX;                            \
	CMOVQCC background-8(SP), CX;              \
	ADCL    R14, R14;                          \
	MOVQ    CX, (Cell_Corners+8*k)(SI)

// FETCH_LEAF is spread over the loop, since most of a long burst of prefetches is
// dropped. Four for each cell do for all but those that meet eight leaves.
#define FETCH_LEAF(address) \
	MOVQ       address, DX;        \
	PREFETCHT0 const_leafMask(DX); \
	PREFETCHT0 const_leafCounts(DX)

// func findRowsAsm(cells []Cell, s *Search, leaves *layout.Leaf, sidecar *Sidecar, nearest bool)
TEXT ·findRowsAsm(SB), NOSPLIT, $16-49
	MOVQ s+24(FP), DI
	MOVQ leaves+32(FP), SI
	LEAQ emptyLeaf<>(SB), BX
	MOVQ Block_N(DI), CX
	ADDQ $const_ahead, CX // each prefetch of an unmapped address would walk the page tables
	XORL AX, AX

follow:
	MOVQ    Search_Links(DI)(AX*8), DX
	TESTQ   DX, DX
	LEAQ    -1(SI)(DX*1), DX
	CMOVQEQ BX, DX
	MOVQ    DX, Search_Links(DI)(AX*8)
	CMPQ    AX, $const_ahead
	JGE     followed
	FETCH_LEAF(Search_Links(DI)(AX*8))

followed:
	NEXT(1, follow)

	MOVQ   cells_base+0(FP), SI
	MOVQ   cells_len+8(FP), AX
	IMUL3Q $Cell__size, AX, AX
	ADDQ   SI, AX
	MOVQ   AX, end-16(SP)
	MOVQ   sidecar+40(FP), AX
	MOVQ   Sidecar_Background(AX), DX
	MOVQ   DX, background-8(SP)
	MOVQ   Sidecar_Pitch(AX), R8
	MOVQ   Sidecar_Rows(AX), BX
	SUBQ   R8, BX // stored indexes start at 1,
	SUBQ   R8, BX // and a voxel counts itself

cell:
	MOVL    Cell_firstProbe(SI), AX
	LEAQ    Search_Links(DI)(AX*8), R9
	FETCH_LEAF((8*const_ahead-24)(R9))
	FETCH_LEAF((8*const_ahead-16)(R9))
	FETCH_LEAF((8*const_ahead-8)(R9))
	FETCH_LEAF((8*const_ahead)(R9))
	MOVBLZX Cell_crossing(SI), AX
	IMUL3L  $crossing__size, AX, AX
	LEAQ    ·crossings(SB), R10
	ADDQ    AX, R10
	MOVBLZX (Cell_inLeaf+1)(SI), AX
	MOVBLZX (Cell_inLeaf+2)(SI), DX
	LEAL    (DX)(AX*8), AX
	LEAQ    ·cornerShifts(SB), R11
	LEAQ    (R11)(AX*4), R11
	XORL    R14, R14
	CMPB    nearest+48(FP), $0
	JEQ     all
	WORD(0)
	JMP     least

all:
	WORD(1)
	CORNER(7)
	CORNER(6)
	CORNER(5)
	CORNER(4)
	WORD(0)
	CORNER(3)
	CORNER(2)
	CORNER(1)

least:
	CORNER(0)
	MOVB R14, Cell_Active(SI)
	ADDQ $Cell__size, SI
	CMPQ SI, end-16(SP)
	JCS  cell
	RET

#define FETCH(k) \
	MOVQ       (Cell_Corners+8*k)(SI), DX; \
	PREFETCHT0 (DX)(AX*1)

// func PrefetchRows(cells []Cell, size int, nearest bool)
TEXT ·PrefetchRows(SB), NOSPLIT, $0-33
	MOVQ cells_base+0(FP), SI
	MOVQ cells_len+8(FP), CX
	MOVQ size+24(FP), BX
	DECQ BX
	JMP  next

cell:
	XORL AX, AX

line:
	FETCH(0)
	CMPB nearest+32(FP), $0
	JNE  fetched
	FETCH(1)
	FETCH(2)
	FETCH(3)
	FETCH(4)
	FETCH(5)
	FETCH(6)
	FETCH(7)

fetched:
	ADDQ $64, AX
	CMPQ AX, BX
	JLE  line
	ADDQ $Cell__size, SI

next:
	DECQ CX
	JGE  cell
	RET
