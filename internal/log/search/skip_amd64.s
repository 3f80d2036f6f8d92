#include "go_asm.h"
#include "textflag.h"

// These are skipWordsToOdd and skipWordsToMarks, for 64 bytes at a time. SI is the data, DI the index, and DX the
// last index at which all loads are in bounds: the callers see to it that there is one. The last step starts there.

#define SPREAD(byte, X, Y) \
	MOVL         byte, AX \
	VMOVD        AX, X \
	VPBROADCASTB X, Y

// SEARCH moves DI to the first byte that TEST sets, or else past the last step.
#define SEARCH(TEST) \
	XORQ      DI, DI \
next: \
	TEST(0, Y4) \
	TEST(32, Y5) \
	VPOR      Y4, Y5, Y6 \
	VPMOVMSKB Y6, AX \
	TESTL     AX, AX \
	JNZ       found \
	ADDQ      $64, DI \
	CMPQ      DI, DX \
	JLE       next \
	LEAQ      64(DX), AX \
	CMPQ      DI, AX \
	JEQ       done \
	MOVQ      DX, DI \
	JMP       next \
found: \
	VPMOVMSKB Y4, AX \
	VPMOVMSKB Y5, BX \
	SHLQ      $32, BX \
	ORQ       BX, AX \
	TZCNTQ    AX, AX \
	ADDQ      AX, DI \
done: \
	VZEROUPPER

// ODD sets the bytes of Y that are below a space, or a backslash before a "u".
#define ODD(at, Y) \
	VMOVDQU  at(SI)(DI*1), Y6 \
	VPMINUB  Y6, Y0, Y \
	VPCMPEQB Y6, Y, Y \
	VPCMPEQB Y6, Y1, Y6 \
	VPCMPEQB at+1(SI)(DI*1), Y2, Y7 \
	VPAND    Y6, Y7, Y7 \
	VPOR     Y7, Y, Y

// func skipVectorsToOdd(b []byte) int
TEXT ·skipVectorsToOdd(SB), NOSPLIT, $0-32
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), DX
	SUBQ $65, DX
	SPREAD($0x1f, X0, Y0)
	SPREAD($0x5c, X1, Y1)
	SPREAD($0x75, X2, Y2)
	SEARCH(ODD)
	MOVQ DI, ret+24(FP)
	RET

// MARKS sets the bytes of Y at which the three marks differ from the data in no more than the case bit.
#define MARKS(at, Y) \
	VPXOR    at(R8)(DI*1), Y0, Y \
	VPXOR    at(R9)(DI*1), Y1, Y6 \
	VPXOR    at(R10)(DI*1), Y2, Y7 \
	VPOR     Y6, Y, Y \
	VPOR     Y3, Y7, Y7 \
	VPOR     Y7, Y, Y \
	VPCMPEQB Y3, Y, Y

// func skipVectorsToMarks(b []byte, m *marks) int
TEXT ·skipVectorsToMarks(SB), NOSPLIT, $0-40
	MOVQ         b_base+0(FP), SI
	MOVQ         b_len+8(FP), DX
	MOVQ         m+24(FP), CX
	MOVQ         marks_offsets+0(CX), R8
	MOVQ         marks_offsets+8(CX), R9
	MOVQ         marks_offsets+16(CX), R10
	SUBQ         R10, DX
	SUBQ         $64, DX
	ADDQ         SI, R8
	ADDQ         SI, R9
	ADDQ         SI, R10
	VPBROADCASTB marks_bytes+0(CX), Y0
	VPBROADCASTB marks_bytes+1(CX), Y1
	VPBROADCASTB marks_bytes+2(CX), Y2
	SPREAD($const_caseBit, X3, Y3)
	SEARCH(MARKS)
	MOVQ         DI, ret+32(FP)
	RET
