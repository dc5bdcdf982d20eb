//go:build !purego

#include "go_asm.h"
#include "asm_amd64.h"

// ENTRIES loads the entries of voxels i and i+4, whose offsets are in Node.
// That beats a gather, and an aligned load of 16 bytes is atomic wherever there is AVX.
#define ENTRIES(i, x, y) \
	MOVL        (Block_Node+4*i)(DI)(AX*4), R8;    \
	MOVL        (Block_Node+4*i+16)(DI)(AX*4), R9; \
	VMOVDQU     (SI)(R8*1), x;                     \
	VINSERTI128 $1, (SI)(R9*1), y, y

// func probeOnceAVX2(b *Block, t Table, shift uint, grid Entry)
TEXT ·probeOnceAVX2(SB), NOSPLIT, $0-56
	MOVQ         b+0(FP), DI
	MOVQ         t_base+8(FP), SI
	VMOVQ        shift+32(FP), X14
	VMOVQ        grid_xy+40(FP), X0
	VPBROADCASTD X0, Y8             // the grid's bits beside x
	VPSRLQ       $32, X0, X0
	VPBROADCASTD X0, Y9             // beside y
	VMOVQ        grid_zn+48(FP), X0
	VPBROADCASTD X0, Y10            // above the number
	SPLAT32(const_lowerBits, X11, Y11)
	VPXOR        Y12, Y12, Y12
	MOVQ         Block_N(DI), CX
	LEAQ         Block_Flags(DI), BX
	XORL         AX, AX

offsets:
	VMOVDQU Block_Hash(DI)(AX*4), Y0
	VPSRLD  X14, Y0, Y0
	VPSLLD  $4, Y0, Y0
	VMOVDQU Y0, Block_Node(DI)(AX*4)
	NEXT(8, offsets)
	XORL    AX, AX

probe:
	ENTRIES(0, X0, Y0)
	ENTRIES(1, X1, Y1)
	ENTRIES(2, X2, Y2)
	ENTRIES(3, X3, Y3)
	TRANSPOSE // into x, y, number and z
	VPXOR     Y8, Y0, Y0
	VPXOR     Y9, Y1, Y1
	VPXOR     Y10, Y2, Y2
	VPAND     Block_X(DI)(AX*4), Y11, Y4
	VPAND     Block_Y(DI)(AX*4), Y11, Y5
	VPAND     Block_Z(DI)(AX*4), Y11, Y6
	VPXOR     Y4, Y0, Y0
	VPXOR     Y5, Y1, Y1
	VPXOR     Y6, Y3, Y3
	VPSRLD    $const_NodeBits, Y2, Y4
	VPOR      Y1, Y0, Y0
	VPOR      Y4, Y3, Y3
	VPOR      Y3, Y0, Y0
	VPCMPEQD  Y12, Y0, Y0             // the key matches
	VPAND     Y0, Y2, Y2
	VMOVDQU   Y2, Block_Node(DI)(AX*4)
	VPCMPEQD  Y12, Y2, Y2
	VMOVMSKPS Y2, DX
	MOVB      DX, (BX)
	INCQ      BX
	NEXT(8, probe)
	VZEROUPPER
	RET

// func findLeavesAsm(b *Block, lowers []Ranks) bool
TEXT ·findLeavesAsm(SB), NOSPLIT, $0-33
	MOVQ b+0(FP), DI
	MOVQ lowers_base+8(FP), SI
	SUBQ $(128*Rank__size), SI // Node counts from 1
	MOVQ Block_N(DI), CX
	MOVL $-1, R10
	XORL AX, AX

	// Prefetching keeps more cache misses in flight than loading would.
fetch:
	MOVL       Block_Node(DI)(AX*4), BX
	MOVL       Block_Slot(DI)(AX*4), DX
	SHLL       $7, BX
	SHRL       $5, DX
	ADDL       DX, BX
	MOVL       BX, Block_Node(DI)(AX*4)
	PREFETCHT0 (SI)(BX*8)
	NEXT(1, fetch)
	XORL       AX, AX

loop:
	MOVL    Block_Node(DI)(AX*4), BX
	MOVL    Block_Slot(DI)(AX*4), DX
	NOTL    DX
	SHLXL   DX, Rank_Children(SI)(BX*8), R8
	ANDL    R8, R10
	POPCNTL R8, R8
	ADDL    Rank_First(SI)(BX*8), R8
	DECL    R8
	MOVL    R8, Block_Node(DI)(AX*4)
	NEXT(1, loop)
	SHRL    $31, R10
	MOVB    R10, ret+32(FP)
	RET
