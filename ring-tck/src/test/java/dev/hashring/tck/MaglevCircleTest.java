package dev.hashring.tck;

import static dev.hashring.tck.BrokenHashTest.assertFails;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.opentest4j.TestAbortedException;

/** Maglev moves few keys needlessly, and fewer with a larger table. The contract detects them. */
class MaglevCircleTest {
  /** Maglev hashing (Eisenbud et al., NSDI 2016), with a prime {@code tableSize}. */
  private record MaglevProvider(int tableSize) implements CircleProvider {
    @Override
    public String name() {
      return "maglev";
    }

    @Override
    public Circle create(List<Member> members, HashFunction hash, Options options) {
      List<Member> sorted = members.stream().sorted(Member.BY_NAME).toList();
      int[] memberIndexes = sorted.stream().mapToInt(members::indexOf).toArray();
      long[] cursors = new long[sorted.size()];
      long[] strides = new long[sorted.size()];
      Arrays.setAll(cursors, i -> Math.floorMod(hash.hash("offset" + sorted.get(i)), tableSize));
      Arrays.setAll(
          strides, i -> 1L + Math.floorMod(hash.hash("skip" + sorted.get(i)), tableSize - 1));
      int[] table = new int[tableSize];
      Arrays.fill(table, -1);
      for (int filledCount = 0; filledCount < tableSize; filledCount++) {
        int i = filledCount % sorted.size();
        while (table[(int) cursors[i]] >= 0) {
          cursors[i] = (cursors[i] + strides[i]) % tableSize;
        }
        table[(int) cursors[i]] = memberIndexes[i];
      }
      return new BrokenCircleTest.ModuloCircle(members.size()) {
        @Override
        public int owner(long position) {
          return table[Math.floorMod(position, tableSize)];
        }
      };
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {251, 65_537, 655_373})
  void failsMovementTest(int tableSize) {
    assertFails(
        createContract(tableSize, true)::movesKeysOnlyToAddedMember, "override isConsistent()");
  }

  @Test
  void skipsMovementTestIfNotConsistent() {
    assertThrows(
        TestAbortedException.class, createContract(251, false)::movesKeysOnlyToAddedMember);
  }

  private static CircleContract createContract(int tableSize, boolean consistent) {
    return new CircleContract() {
      @Override
      protected CircleProvider provider() {
        return new MaglevProvider(tableSize);
      }

      @Override
      protected boolean isConsistent() {
        return consistent;
      }
    };
  }
}
