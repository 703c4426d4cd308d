package dev.hashring.tck;

import static dev.hashring.tck.BrokenHashTest.assertFails;

import dev.hashring.api.Arcs;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.DigestHash;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each contract test fails for a circle that violates it, with a message that names the fix. */
class BrokenCircleTest {
  /** Ignores weights and down members, and moves almost every key when a member is added. */
  static class ModuloCircle implements Circle {
    final int memberCount;

    ModuloCircle(int memberCount) {
      this.memberCount = memberCount;
    }

    @Override
    public int owner(long position) {
      return Math.floorMod(position, memberCount);
    }

    @Override
    public int standIn(long position, IntPredicate eligible) {
      int owner = owner(position);
      return IntStream.range(0, memberCount)
          .map(step -> (owner + step) % memberCount)
          .filter(eligible)
          .findFirst()
          .orElse(-1);
    }
  }

  @Test
  void detectsViolationsOfModuloCircle() {
    CircleContract contract = createContract(ModuloCircle::new);
    contract.assignsOwnersDeterministically();
    contract.standInFollowsPreferenceList();
    contract.takeStandInsFollowsPreferenceList();
    contract.isThreadSafe();
    assertFails(contract::movesKeysOnlyToAddedMember, "order of members");
    assertFails(contract::honoursWeights, "proportional to weights");
    assertFails(contract::skipsDownMembers, "skip a member that is down");
    assertFails(contract::skipsZeroWeightMembers, "of weight 0");
    assertFails(contract::equalCanonicalFormsHaveEqualPlacement, "canonical() must preserve");
    assertFails(contract::checkOptionsReturnsDefaults, "the defaults that create() uses");
    assertFails(contract::usesOrRejectsSuppliedHash, "reject a supplied hash");
    assertFails(contract::changeMatchesCreate, "same owners as create()");
    assertFails(contract::isDiscoverable, "@AutoService(CircleProvider.class)");
  }

  @Test
  void detectsUndeclaredRejectionOfDownMembers() {
    CircleContract contract =
        new CircleContract() {
          @Override
          protected CircleProvider provider() {
            return new CircleProvider() {
              @Override
              public String name() {
                return "broken";
              }

              @Override
              public void checkMembers(List<Member> members, Options options) {
                if (members.stream().anyMatch(Member::down)) {
                  throw new SettingException("nodes[2].down", "no node can be down");
                }
              }

              @Override
              public Circle create(List<Member> members, HashFunction hash, Options options) {
                return new ModuloCircle(members.size());
              }
            };
          }
        };
    assertFails(contract::skipsDownMembers, "return false from allowsDown()");
  }

  @Test
  void detectsNondeterministicPlacement() {
    AtomicInteger createCount = new AtomicInteger();
    assertFails(
        createContract(memberCount -> new ModuloCircle(memberCount + createCount.getAndIncrement()))
            ::assignsOwnersDeterministically,
        "not deterministic");
  }

  @Test
  void detectsPreferenceListNotStartingWithOwner() {
    IntFunction<Circle> factory =
        memberCount ->
            new ModuloCircle(memberCount) {
              @Override
              public int standIn(long position, IntPredicate eligible) {
                return super.standIn(0, eligible);
              }
            };
    assertFails(createContract(factory)::standInFollowsPreferenceList, "begin with the owner");
  }

  @Test
  void detectsEligibilityTestedBeforeSelection() {
    IntFunction<Circle> factory =
        memberCount ->
            new ModuloCircle(memberCount) {
              @Override
              public int takeStandIns(
                  long position, int limit, IntPredicate eligible, IntConsumer take) {
                int[] eligibleMembers =
                    IntStream.range(0, memberCount)
                        .map(step -> (owner(position) + step) % memberCount)
                        .filter(eligible)
                        .limit(limit)
                        .toArray();
                IntStream.of(eligibleMembers).forEach(take);
                return eligibleMembers.length;
              }
            };
    assertFails(
        createContract(factory)::takeStandInsFollowsPreferenceList, "after the previous selection");
  }

  @Test
  void detectsInconsistentArcs() {
    IntFunction<Circle> factory =
        memberCount ->
            new ModuloCircle(memberCount) {
              @Override
              public Optional<Arcs> arcs() {
                return Optional.of(
                    new Arcs() {
                      @Override
                      public int count() {
                        return 1;
                      }

                      @Override
                      public long end(int arc) {
                        return -1;
                      }

                      @Override
                      public int ownerOf(int arc) {
                        return 0;
                      }

                      @Override
                      public int arcAt(long position) {
                        return 0;
                      }
                    });
              }
            };
    assertFails(createContract(factory)::arcsMatchOwners, "must have the same preference list");
  }

  @Test
  void detectsSharedMutableState() {
    IntFunction<Circle> factory =
        memberCount ->
            new ModuloCircle(memberCount) {
              volatile long scratch;

              @Override
              public int owner(long position) {
                scratch = position;
                LockSupport.parkNanos(1);
                return super.owner(scratch);
              }
            };
    assertFails(createContract(factory)::isThreadSafe, "immutable");
  }

  private static CircleContract createContract(IntFunction<Circle> circleFactory) {
    return new CircleContract() {
      @Override
      protected CircleProvider provider() {
        return new CircleProvider() {
          @Override
          public String name() {
            return "broken";
          }

          @Override
          public Circle create(List<Member> members, HashFunction hash, Options options) {
            return circleFactory.apply(members.size() + options.integer("extra", 0, 0, 1));
          }

          @Override
          public Map<String, ?> checkOptions(Options options) {
            return Map.of("extra", 1);
          }

          @Override
          public List<Member> canonical(List<Member> members, Options options) {
            return members.stream().sorted(Member.BY_NAME).toList();
          }

          @Override
          public HashFunction hash(String name, Function<String, HashFunction> installed) {
            return new DigestHash("own", "MD5") {};
          }

          @Override
          public Circle change(
              Circle previous, List<Member> members, HashFunction hash, Options options) {
            return previous;
          }
        };
      }
    };
  }
}
