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

// RANK loads the Rank of voxel i, whose index is in Node, into each quarter of y.
#define RANK(i, y) \
	MOVL         (Block_Node+4*i)(DI)(AX*4), DX; \
	VPBROADCASTQ (SI)(DX*8), y

// RANKS loads those of voxels i, i+1, i+4 and i+5.
#define RANKS(i, y) \
	RANK(i, y);               \
	RANK((i+1), Y2);          \
	RANK((i+4), Y3);          \
	RANK((i+5), Y4);          \
	VPBLENDD $0x0c, Y2, y, y;   \
	VPBLENDD $0xc0, Y4, Y3, Y3; \
	VPBLENDD $0xf0, Y3, y, y

#define FETCH_RANK(i) \
	MOVL       (Block_Node+4*i)(DI)(AX*4), DX; \
	PREFETCHT0 (SI)(DX*8)

// The number of bits in each nibble.
DATA nibbleCounts<>+0(SB)/8, $0x0302020102010100
DATA nibbleCounts<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleCounts<>(SB), RODATA|NOPTR, $16

// func findLeavesAVX2(b *Block, lowers []Ranks) bool
TEXT ·findLeavesAVX2(SB), NOSPLIT, $0-33
	MOVQ           b+0(FP), DI
	MOVQ           lowers_base+8(FP), SI
	SUBQ           $(128*Rank__size), SI // Node counts from 1
	MOVQ           Block_N(DI), CX
	VBROADCASTI128 nibbleCounts<>(SB), Y8
	SPLAT32(0x0f0f0f0f, X9, Y9)
	SPLAT32(0x01010101, X10, Y10)
	SPLAT32(0x00010001, X11, Y11)
	SPLAT32(31, X12, Y12)
	VPCMPEQD       Y13, Y13, Y13 // -1
	VMOVDQA        Y13, Y14      // the top bits say that all leaves exist
	XORL           AX, AX

	// Prefetching keeps more cache misses in flight than loading would.
fetch:
	VMOVDQU Block_Node(DI)(AX*4), Y0
	VMOVDQU Block_Slot(DI)(AX*4), Y1
	VPSLLD  $7, Y0, Y0
	VPSRLD  $5, Y1, Y1
	VPADDD  Y1, Y0, Y0
	VMOVDQU Y0, Block_Node(DI)(AX*4)
	FETCH_RANK(0)
	FETCH_RANK(1)
	FETCH_RANK(2)
	FETCH_RANK(3)
	FETCH_RANK(4)
	FETCH_RANK(5)
	FETCH_RANK(6)
	FETCH_RANK(7)
	NEXT(8, fetch)
	XORL    AX, AX

loop:
	RANKS(0, Y0)
	RANKS(2, Y1)
	VSHUFPS    $0x88, Y1, Y0, Y2 // Children
	VSHUFPS    $0xdd, Y1, Y0, Y3 // First
	VMOVDQU    Block_Slot(DI)(AX*4), Y0
	VPANDN     Y12, Y0, Y0
	VPSLLVD    Y0, Y2, Y2        // the children up to the slot
	VPAND      Y2, Y14, Y14
	VPSRLD     $4, Y2, Y1
	VPAND      Y9, Y2, Y0
	VPAND      Y9, Y1, Y1
	VPSHUFB    Y0, Y8, Y0
	VPSHUFB    Y1, Y8, Y1
	VPADDB     Y1, Y0, Y0
	VPMADDUBSW Y10, Y0, Y0
	VPMADDWD   Y11, Y0, Y0       // their number
	VPADDD     Y13, Y3, Y3
	VPADDD     Y3, Y0, Y0
	VMOVDQU    Y0, Block_Node(DI)(AX*4)
	NEXT(8, loop)
	VTESTPS    Y13, Y14
	SETCS      ret+32(FP)
	VZEROUPPER
	RET
