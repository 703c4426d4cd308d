package dev.hashring.compat;

import dev.hashring.api.Circle;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.IntPredicate;

/**
 * Rendezvous hashing in which a member's score is xorshift* of the position XOR its name's hash.
 * The preference list is in order of descending unsigned score, and a lookup takes O(n) time.
 */
final class GoRedisCircle implements Circle {
  private static final long MULTIPLIER = 0x2545F4914F6CDD1DL;

  private final int[] memberIndexes;

  /** Parallel to {@code memberIndexes}. Xorshift distributes over XOR, so it is applied once. */
  private final long[] shiftedNameHashes;

  GoRedisCircle(List<Member> members, HashFunction hash) {
    memberIndexes = ListOrder.sortActiveIndexesByName(members);
    shiftedNameHashes =
        Arrays.stream(memberIndexes)
            .mapToLong(i -> applyXorshift(hash.hash(members.get(i).name())))
            .toArray();
  }

  @Override
  public int owner(long position) {
    return standIn(position, memberIndex -> true);
  }

  @Override
  public int standIn(long position, IntPredicate eligible) {
    long shiftedPosition = applyXorshift(position);
    int bestIndex = -1;
    long bestScore = Long.MIN_VALUE;
    for (int i = memberIndexes.length - 1; i >= 0; i--) {
      // Flipping the sign bit makes signed order equal unsigned order.
      long score = ((shiftedPosition ^ shiftedNameHashes[i]) * MULTIPLIER) ^ Long.MIN_VALUE;
      if (score >= bestScore && eligible.test(memberIndexes[i])) {
        bestIndex = memberIndexes[i];
        bestScore = score;
      }
    }
    return bestIndex;
  }

  @Override
  public OptionalLong estimatedBytes() {
    return OptionalLong.of((long) (Integer.BYTES + Long.BYTES) * memberIndexes.length);
  }

  private static long applyXorshift(long value) {
    long x = value ^ (value >>> 12);
    x ^= x << 25;
    return x ^ (x >>> 27);
  }
}
