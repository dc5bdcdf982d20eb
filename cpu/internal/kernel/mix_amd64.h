#include "go_asm.h"
#include "asm_amd64.h"

// In this file SI is the cell, CX the number of cells left, DI the Samples, BX
// the cell's row, and AX an offset in the rows of the field, which have R8 bytes.
// The end of a row is moved in ever smaller pieces, so that nothing beyond it is touched.
//
// Each loop is written once, in terms of these, which mix32_amd64.s and mix64_amd64.s define:
//
//	SIZE                   of a number
//	MUL, ADD, CMP          on all lanes
//	BROADCAST, MOVE_ONE    a number
//	Q0 to Q5               the registers that hold four numbers
//	SELECT, SHUFFLE        on those
//	WIDEN(from, y, x)      four numbers to float64
//	WIDEN_ONE(from, y, x)  one of them
//	NARROW(y, x)           four float64 to numbers, in place
//	STORE_THREE            the first three of Q0 to R9

#define BEGIN \
	MOVQ   cells_base+0(FP), SI; \
	MOVQ   cells_len+8(FP), CX;  \
	MOVQ   s+24(FP), DI;         \
	MOVQ   Samples_Rows(DI), BX; \
	IMUL3Q $SIZE, Samples_Width(DI), R8

#define NEXT_CELL \
	ADDQ $Cell__size, SI;       \
	ADDQ Samples_Pitch(DI), BX; \
	DECQ CX;                    \
	JNZ  cell

// WHILE_ROOM runs a step for as long as so many bytes of the row are left.
#define WHILE_ROOM(bytes, step, loop, done) \
	LEAQ (bytes)(AX), R10; \
	CMPQ R10, R8;          \
	JGT  done;             \
loop:                      \
	step;                  \
	MOVQ R10, AX;          \
	ADDQ $(bytes), R10;    \
	CMPQ R10, R8;          \
	JLE  loop;             \
done:

// IF_PIECE runs a step if the end of the row has a piece of so many bytes.
#define IF_PIECE(bytes, step, done) \
	TESTB $bytes, R8; \
	JZ    done;       \
	step;             \
	ADDQ  $bytes, AX; \
done:

// EACH_PIECE runs step(move, a, b) along a row, where a and b are Y0 and Y1 as far as they move.
#define EACH_PIECE(step) \
	XORL AX, AX;                                        \
	WHILE_ROOM(32, step(VMOVUPS, Y0, Y1), whole, rest); \
	IF_PIECE(16, step(VMOVUPS, X0, X1), under16);       \
	IF_PIECE(8, step(VMOVSD, X0, X1), under8);          \
	IF_PIECE(4, step(VMOVSS, X0, X1), under4)

#define SETTLE(v, spare) \
	CMP   UNORDERED, v, v, spare; \
	VORPS spare, v, v

#define SHARE(axis, side) (Cell_Shares+16*axis+8*side)(SI)

// SHARES_YZ sets Y6 and Y7 to the shares in y and in z of four corners with the same x.
#define SHARES_YZ \
	VPERMPD        $0x50, SHARE(1, 0), Y6; \
	VBROADCASTF128 SHARE(2, 0), Y7

// WEIGH puts the weights of the four corners on one side in x on the stack.
#define WEIGH(side) \
	VBROADCASTSD SHARE(0, side), Y0; \
	VMULPD       Y6, Y0, Y0;         \
	VMULPD       Y7, Y0, Y0;         \
	NARROW(Y0, X0);                  \
	VMOVUPS      Q0, (4*SIZE*side)(SP)

#define TERM(k, weight, move, a, to) \
	MOVQ (Cell_Corners+8*k)(SI), DX; \
	move (DX)(AX*1), a;              \
	MUL  weight, Y0, to

#define TWO_TERMS(k, first, second, move, a, to) \
	TERM(k, first, move, a, to);      \
	TERM((k+1), second, move, a, Y0); \
	ADD Y0, to, to

#define BLEND_PIECE(move, a, b) \
	TWO_TERMS(0, Y8, Y9, move, a, Y1);   \
	TWO_TERMS(2, Y10, Y11, move, a, Y2); \
	TWO_TERMS(4, Y12, Y13, move, a, Y3); \
	TWO_TERMS(6, Y14, Y15, move, a, Y4); \
	ADD  Y2, Y1, Y1;                     \
	ADD  Y4, Y3, Y3;                     \
	ADD  Y3, Y1, Y1;                     \
	SETTLE(Y1, Y0);                      \
	move b, (BX)(AX*1)

#define BLEND \
	BEGIN;                       \
cell:                            \
	SHARES_YZ;                   \
	WEIGH(0);                    \
	WEIGH(1);                    \
	BROADCAST (0*SIZE)(SP), Y8;  \
	BROADCAST (1*SIZE)(SP), Y9;  \
	BROADCAST (2*SIZE)(SP), Y10; \
	BROADCAST (3*SIZE)(SP), Y11; \
	BROADCAST (4*SIZE)(SP), Y12; \
	BROADCAST (5*SIZE)(SP), Y13; \
	BROADCAST (6*SIZE)(SP), Y14; \
	BROADCAST (7*SIZE)(SP), Y15; \
	EACH_PIECE(BLEND_PIECE);     \
	NEXT_CELL;                   \
	VZEROUPPER;                  \
	RET

#define VALUE(k, widen, y, x) \
	MOVQ (Cell_Corners+8*k)(SI), DX; \
	widen((DX)(AX*1), y, x)

// BETWEEN weighs a and b by the shares in Y14 and Y15, into a.
#define BETWEEN(a, b) \
	VMULPD Y14, a, a; \
	VMULPD Y15, b, b; \
	VADDPD b, a, a

#define SHARES(axis) \
	VBROADCASTSD SHARE(axis, 0), Y14; \
	VBROADCASTSD SHARE(axis, 1), Y15

// RISE sets to between b - a and d - c.
#define RISE(a, b, c, d, to) \
	VSUBPD a, b, to;  \
	VSUBPD c, d, Y13; \
	BETWEEN(to, Y13)

// SLOPES sets Y8, Y10 and Y12 to the derivatives of some columns by the index's x, y and z.
#define SLOPES(widen) \
	VALUE(0, widen, Y0, X0);   \
	VALUE(1, widen, Y1, X1);   \
	VALUE(2, widen, Y2, X2);   \
	VALUE(3, widen, Y3, X3);   \
	VALUE(4, widen, Y4, X4);   \
	VALUE(5, widen, Y5, X5);   \
	VALUE(6, widen, Y6, X6);   \
	VALUE(7, widen, Y7, X7);   \
	SHARES(2);                 \
	RISE(Y0, Y4, Y1, Y5, Y8);  \
	RISE(Y2, Y6, Y3, Y7, Y9);  \
	RISE(Y0, Y2, Y1, Y3, Y10); \
	RISE(Y4, Y6, Y5, Y7, Y11); \
	SHARES(1);                 \
	BETWEEN(Y8, Y9);           \
	RISE(Y0, Y1, Y2, Y3, Y12); \
	RISE(Y4, Y5, Y6, Y7, Y9);  \
	SHARES(0);                 \
	BETWEEN(Y10, Y11);         \
	BETWEEN(Y12, Y9);          \
	LEAQ (AX)(AX*2), R9;       \
	ADDQ BX, R9

#define AXES(row, axis) (Samples_axes+48*row+8*axis)(DI)

// ALONG sets Q0 to Y0·x + Y1·y + Y2·z.
#define ALONG(x, y, z) \
	VMULPD x, Y0, Y0;  \
	VMULPD y, Y1, Y1;  \
	VMULPD z, Y2, Y2;  \
	VADDPD Y1, Y0, Y0; \
	VADDPD Y2, Y0, Y0; \
	NARROW(Y0, X0)

// GRADIENTS sets Q0 to four numbers of the result, given their columns and the first one's axis.
#define GRADIENTS(columns, axis) \
	VPERMPD $columns, Y8, Y0;                           \
	VPERMPD $columns, Y10, Y1;                          \
	VPERMPD $columns, Y12, Y2;                          \
	ALONG(AXES(0, axis), AXES(1, axis), AXES(2, axis)); \
	SETTLE(Q0, Q1)

#define DIFFERENTIATE_FOUR \
	SLOPES(WIDEN);            \
	GRADIENTS(0x40, 0);       \
	VMOVUPS Q0, (R9);         \
	GRADIENTS(0xa5, 1);       \
	VMOVUPS Q0, (4*SIZE)(R9); \
	GRADIENTS(0xfe, 2);       \
	VMOVUPS Q0, (8*SIZE)(R9)

#define DIFFERENTIATE_ONE \
	SLOPES(WIDEN_ONE); \
	GRADIENTS(0, 0);   \
	STORE_THREE

#define DIFFERENTIATE \
	BEGIN;                                              \
cell:                                                   \
	XORL AX, AX;                                        \
	WHILE_ROOM(4*SIZE, DIFFERENTIATE_FOUR, four, rest); \
	WHILE_ROOM(SIZE, DIFFERENTIATE_ONE, one, done);     \
	NEXT_CELL;                                          \
	VZEROUPPER;                                         \
	RET

#define IN_STRIPE(side, to) \
	VMOVDQU   (Cell_Corners+32*side)(SI), Y0; \
	VPSRLVQ   Y15, Y0, Y0;                    \
	VPCMPEQQ  Y14, Y0, Y0;                    \
	VMOVMSKPD Y0, to

// SPLAT runs weigh for each cell, and add for each corner DX that it claims, whose row is R11.
#define SPLAT(weigh, add) \
	BEGIN;                                    \
	MOVQ         stripe+32(FP), AX;           \
	MOVQ         shift+40(FP), DX;            \
	VMOVQ        AX, X14;                     \
	VMOVQ        DX, X15;                     \
	VPBROADCASTQ X14, Y14;                    \
	VPBROADCASTQ X15, Y15;                    \
cell:                                         \
	SHARES_YZ;                                \
	weigh(0);                                 \
	weigh(1);                                 \
	IN_STRIPE(0, R12);                        \
	IN_STRIPE(1, DX);                         \
	SHLL         $4, DX;                      \
	ORL          DX, R12;                     \
	MOVBLZX      Cell_Active(SI), DX;         \
	ANDNL        DX, R12, R13;                \
	MOVB         R13, Cell_Active(SI);        \
	ANDL         DX, R12;                     \
	JZ           added;                       \
corner:                                       \
	TZCNTL       R12, DX;                     \
	MOVQ         Cell_Corners(SI)(DX*8), R11; \
	add;                                      \
	BLSRL        R12, R12;                    \
	JNZ          corner;                      \
added:                                        \
	TESTL        R13, R13;                    \
	JNZ          stop;                        \
	NEXT_CELL;                                \
stop:                                         \
	MOVQ         cells_len+8(FP), AX;         \
	SUBQ         CX, AX;                      \
	MOVQ         AX, ret+48(FP);              \
	VZEROUPPER;                               \
	RET

// ADD_TO_ROW adds Y0 to the corner's row.
#define ADD_TO_ROW(move, a, b) \
	move (R11)(AX*1), b; \
	ADD  Y1, Y0, Y0;     \
	SETTLE(Y0, Y1);      \
	move a, (R11)(AX*1)

#define ADD_PIECE(move, a, b) \
	move (BX)(AX*1), a; \
	MUL  Y8, Y0, Y0;    \
	ADD_TO_ROW(move, a, b)

#define ADD_VALUES \
	BROADCAST (SP)(DX*SIZE), Y8; \
	EACH_PIECE(ADD_PIECE)

// slopeSigns has the derivatives of the shares in y, and from 32 on in z, of four corners.
DATA slopeSigns<>+0(SB)/8, $-1.0
DATA slopeSigns<>+8(SB)/8, $-1.0
DATA slopeSigns<>+16(SB)/8, $1.0
DATA slopeSigns<>+24(SB)/8, $1.0
DATA slopeSigns<>+32(SB)/8, $-1.0
DATA slopeSigns<>+40(SB)/8, $1.0
DATA slopeSigns<>+48(SB)/8, $-1.0
DATA slopeSigns<>+56(SB)/8, $1.0
GLOBL slopeSigns<>(SB), RODATA|NOPTR, $64

#define WEIGH_ALONG(axis, side) \
	VBROADCASTSD AXES(0, axis), Y0; \
	VBROADCASTSD AXES(1, axis), Y1; \
	VBROADCASTSD AXES(2, axis), Y2; \
	ALONG(Y3, Y4, Y5);              \
	VMOVUPS      Q0, ((8*axis+4*side)*SIZE)(SP)

// WEIGH_SLOPES is WEIGH for the derivatives of the weights along each of the world's axes.
#define WEIGH_SLOPES(side) \
	VBROADCASTSD slopeSigns<>+(16*side)(SB), Y3; \
	VBROADCASTSD SHARE(0, side), Y5;             \
	VMULPD       Y6, Y3, Y3;                     \
	VMULPD       Y7, Y3, Y3;                     \
	VMULPD       slopeSigns<>(SB), Y5, Y4;       \
	VMULPD       Y7, Y4, Y4;                     \
	VMULPD       Y6, Y5, Y5;                     \
	VMULPD       slopeSigns<>+32(SB), Y5, Y5;    \
	WEIGH_ALONG(0, side);                        \
	WEIGH_ALONG(1, side);                        \
	WEIGH_ALONG(2, side)

// ADD_DOT adds Q0·Y8 + Q1·Y9 + Q2·Y10 to the corner's row.
#define ADD_DOT(move, a, b) \
	MUL Y8, Y0, Y0;  \
	MUL Y9, Y1, Y1;  \
	MUL Y10, Y2, Y2; \
	ADD Y1, Y0, Y0;  \
	ADD Y2, Y0, Y0;  \
	ADD_TO_ROW(move, a, b)

// ONE_AXIS picks every third of the numbers in Q3 to Q5, which lie in different lanes.
#define ONE_AXIS(fromSecond, fromThird, order, to) \
	SELECT  $fromSecond, Q4, Q3, to; \
	SELECT  $fromThird, Q5, to, to;  \
	SHUFFLE $order, to, to

#define ADD_FOUR_GRADIENTS \
	LEAQ    (AX)(AX*2), R9;         \
	VMOVUPS (BX)(R9*1), Q3;         \
	VMOVUPS (4*SIZE)(BX)(R9*1), Q4; \
	VMOVUPS (8*SIZE)(BX)(R9*1), Q5; \
	ONE_AXIS(4, 2, 0x6c, Q0);       \
	ONE_AXIS(9, 4, 0xb1, Q1);       \
	ONE_AXIS(2, 9, 0xc6, Q2);       \
	ADD_DOT(VMOVUPS, Q0, Q1)

#define ADD_ONE_GRADIENT \
	LEAQ     (AX)(AX*2), R9;         \
	MOVE_ONE (BX)(R9*1), X0;         \
	MOVE_ONE SIZE(BX)(R9*1), X1;     \
	MOVE_ONE (2*SIZE)(BX)(R9*1), X2; \
	ADD_DOT(MOVE_ONE, X0, X1)

#define ADD_GRADIENTS \
	BROADCAST (SP)(DX*SIZE), Y8;                        \
	BROADCAST (8*SIZE)(SP)(DX*SIZE), Y9;                \
	BROADCAST (16*SIZE)(SP)(DX*SIZE), Y10;              \
	XORL      AX, AX;                                   \
	WHILE_ROOM(4*SIZE, ADD_FOUR_GRADIENTS, four, rest); \
	WHILE_ROOM(SIZE, ADD_ONE_GRADIENT, one, done)
