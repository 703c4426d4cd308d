package dev.hashring.core;

import dev.hashring.api.Circle;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Routes requests by key while limiting each member's share of the in-flight requests, after
 * Mirrokni, Thorup and Zadimoghaddam, "Consistent hashing with bounded loads". Thread-safe;
 * acquiring and closing a lease are lock-free.
 *
 * <p>A {@link Lease} represents one in-flight request. It goes to the first member in the key's
 * preference list that would then hold at most {@code max(floor, ceil(factor * share * total))}
 * leases, where {@code share} is the member's {@linkplain Member#fairShares fair share} and {@code
 * total} counts all open leases, including those being acquired. {@code floor} keeps keys on their
 * owners under low load. Leases are never revoked, so a member can exceed its capacity after leases
 * on other members close; it then receives no new leases.
 *
 * <p>Ketama can give a low-weight member no points. If only such members have spare capacity, the
 * lease goes to the key's owner.
 *
 * @param <T> the type of the members' values
 */
public final class BoundedLoad<T> {
  /** The {@code factor} that {@link #over(ConsistentHash)} uses. */
  public static final double DEFAULT_FACTOR = 1.25;

  /**
   * The {@code floor} that {@link #over(ConsistentHash)} uses. At a mean of two in-flight requests
   * per member, a member reaches eight with a probability of about 0.001.
   */
  public static final int DEFAULT_FLOOR = 8;

  /**
   * Some member always has spare capacity, but concurrent leases can make one search miss it. After
   * this many failed searches, that member is assumed to have no points.
   */
  private static final int MAX_FAILED_SEARCHES = 16;

  /** Prevents floating-point error from rounding an integral capacity up to the next integer. */
  private static final double ROUNDING_GUARD = 1 - 1e-14;

  private final double factor;
  private final int floor;
  private final StripedLeaseCounter totalLeaseCount;

  /** A member's counter is retained as long as a {@link Router} or a {@link Lease} refers to it. */
  private final Map<String, WeakReference<AtomicInteger>> leaseCountsByName;

  private volatile Router router;

  /** Selects members of one ring. */
  private final class Router {
    final ConsistentHash<T> ring;
    final HashFunction hash;
    final Circle circle;
    final AtomicInteger[] leaseCounts;

    /** Each member's capacity, as a fraction of all open leases. */
    final double[] maxShares;

    final Map<String, Integer> indexesByName;

    Router(ConsistentHash<T> ring) {
      this.ring = ring;
      hash = ring.placement().hash();
      circle = ring.circle();
      List<Member> members = ring.members();
      maxShares = Member.fairShares(members);
      leaseCounts = new AtomicInteger[members.size()];
      indexesByName = new HashMap<>(2 * members.size());
      synchronized (leaseCountsByName) {
        leaseCountsByName.values().removeIf(reference -> reference.refersTo(null));
        for (int i = 0; i < maxShares.length; i++) {
          String name = members.get(i).name();
          maxShares[i] = factor * maxShares[i] * ROUNDING_GUARD;
          AtomicInteger leaseCount = findLeaseCount(name);
          if (leaseCount == null) {
            leaseCount = new AtomicInteger();
            leaseCountsByName.put(name, new WeakReference<>(leaseCount));
          }
          leaseCounts[i] = leaseCount;
          indexesByName.put(name, i);
        }
      }
    }

    Lease<T> acquireLease(long position) {
      int owner = circle.owner(position);
      int cell = incrementTotal(owner);
      int index = owner;
      for (int failedSearches = 0; index < 0 || !tryIncrementLeaseCount(index); ) {
        index = circle.standIn(position, createCapacityTest(0));
        if (index < 0 && ++failedSearches == MAX_FAILED_SEARCHES) {
          leaseCounts[owner].incrementAndGet();
          return createLease(owner, owner, cell);
        }
      }
      return createLease(index, owner, cell);
    }

    Lease<T> acquireLease(long position, Predicate<? super T> eligible) {
      IntPredicate isEligible = index -> eligible.test(ring.getValue(index));
      int preferred = ring.findFirstEligible(position, isEligible);
      int cell = incrementTotal(preferred);
      try {
        int index = preferred;
        while (index >= 0 && !tryIncrementLeaseCount(index)) {
          index = circle.standIn(position, createCapacityTest(0).and(isEligible));
        }
        if (index < 0) {
          index = selectAmongSaturated(position, isEligible, preferred);
          leaseCounts[index].incrementAndGet();
        }
        return createLease(index, preferred, cell);
      } catch (RuntimeException | Error predicateFailure) {
        totalLeaseCount.decrement(cell);
        throw predicateFailure;
      }
    }

    Lease<T> acquireLeaseOn(int index) {
      int cell = incrementTotal(index);
      leaseCounts[index].incrementAndGet();
      return createLease(index, index, cell);
    }

    int selectMember(long position) {
      int owner = circle.owner(position);
      if (isBelowMinCapacity(leaseCounts[owner].get())) {
        return owner;
      }
      int index = circle.standIn(position, createCapacityTest(1));
      return index < 0 ? owner : index;
    }

    int selectMember(long position, Predicate<? super T> eligible) {
      IntPredicate isEligible = index -> eligible.test(ring.getValue(index));
      int preferred = ring.findFirstEligible(position, isEligible);
      int index = findUnsaturated(position, isEligible);
      return index < 0 ? selectAmongSaturated(position, isEligible, preferred) : index;
    }

    /** Returns the first eligible member that has capacity for another lease, or -1. */
    int findUnsaturated(long position, IntPredicate isEligible) {
      return circle.standIn(position, isEligible.and(createCapacityTest(1)));
    }

    /**
     * Selects a member when every eligible member is at capacity, by computing capacities as if the
     * ring had only the eligible members.
     */
    private int selectAmongSaturated(long position, IntPredicate isEligible, int defaultIndex) {
      double eligibleLeaseCount = 1;
      double eligibleShare = 0;
      for (int i = 0; i < leaseCounts.length; i++) {
        if (maxShares[i] > 0 && isEligible.test(i)) {
          eligibleLeaseCount += leaseCounts[i].get();
          eligibleShare += maxShares[i] / factor;
        }
      }
      double scaledTotal = eligibleLeaseCount / eligibleShare * ROUNDING_GUARD;
      int index =
          circle.standIn(
              position,
              i -> isBelowCapacity(i, leaseCounts[i].get(), scaledTotal) && isEligible.test(i));
      return index < 0 ? defaultIndex : index;
    }

    /** Returns a test for spare capacity at the current total, plus {@code addedLeaseCount}. */
    private IntPredicate createCapacityTest(int addedLeaseCount) {
      double total = totalLeaseCount.computeSum() + addedLeaseCount;
      return index -> isBelowCapacity(index, leaseCounts[index].get(), total);
    }

    /** Counts a lease that prefers member {@code index}, and returns the cell that counts it. */
    private int incrementTotal(int index) {
      int cell =
          isBelowMinCapacity(leaseCounts[index].get())
              ? StripedLeaseCounter.getThreadCell()
              : StripedLeaseCounter.SHARED_CELL;
      totalLeaseCount.increment(cell);
      return cell;
    }

    private boolean tryIncrementLeaseCount(int index) {
      int leaseCount = leaseCounts[index].get();
      return (isBelowMinCapacity(leaseCount)
              || isBelowCapacity(index, leaseCount, totalLeaseCount.getLowerBound())
              || isBelowCapacity(index, leaseCount, totalLeaseCount.computeSum()))
          && leaseCounts[index].compareAndSet(leaseCount, leaseCount + 1);
    }

    /** Returns whether a member with {@code leaseCount} leases has capacity at any total. */
    private boolean isBelowMinCapacity(int leaseCount) {
      return leaseCount < Math.max(floor, 1);
    }

    private boolean isBelowCapacity(int index, int leaseCount, double total) {
      return leaseCount < floor || leaseCount < maxShares[index] * total;
    }

    private Lease<T> createLease(int index, int preferredIndex, int totalCell) {
      return new Lease<>(
          totalLeaseCount,
          totalCell,
          leaseCounts[index],
          ring.members().get(index),
          ring.getValue(index),
          index != preferredIndex);
    }
  }

  private BoundedLoad(
      ConsistentHash<T> ring,
      double factor,
      int floor,
      StripedLeaseCounter totalLeaseCount,
      Map<String, WeakReference<AtomicInteger>> leaseCountsByName) {
    this.factor = factor;
    this.floor = floor;
    this.totalLeaseCount = totalLeaseCount;
    this.leaseCountsByName = leaseCountsByName;
    this.router = new Router(ring);
  }

  /** Creates an instance with {@code factor} 1.25 and {@code floor} 8, which suit most uses. */
  public static <T> BoundedLoad<T> over(ConsistentHash<T> ring) {
    return over(ring, DEFAULT_FACTOR, DEFAULT_FLOOR);
  }

  /** Creates an instance with {@code floor} 0, so that requests overflow even under low load. */
  public static <T> BoundedLoad<T> over(ConsistentHash<T> ring, double factor) {
    return over(ring, factor, 0);
  }

  /**
   * Creates an instance with no open leases.
   *
   * @param factor the maximum ratio of a member's load to its fair share
   * @param floor the minimum capacity of every member, in leases
   * @throws SettingException for {@code loadFactor} if {@code factor} is less than 1 or not finite,
   *     and for {@code loadFloor} if {@code floor} is negative
   */
  public static <T> BoundedLoad<T> over(ConsistentHash<T> ring, double factor, int floor) {
    if (!(factor >= 1 && Double.isFinite(factor))) {
      throw new SettingException(
          "loadFactor", "the load factor must be finite and at least 1, not " + factor);
    }
    if (floor < 0) {
      throw new SettingException("loadFloor", "the load floor must not be negative: " + floor);
    }
    return new BoundedLoad<>(
        ring, factor, floor, new StripedLeaseCounter(), new ConcurrentHashMap<>());
  }

  /**
   * Returns a lease on a member with spare capacity, without blocking. The caller must close it
   * when the request completes.
   *
   * @throws NoMemberException if no member is available
   */
  public Lease<T> acquire(String key) {
    Router current = router;
    return current.acquireLease(current.hash.hash(key));
  }

  /** As {@link #acquire(String)}. */
  public Lease<T> acquire(byte[] key) {
    Router current = router;
    return current.acquireLease(current.hash.hash(key, 0, key.length));
  }

  /** As {@link #acquire(String)}. */
  public Lease<T> acquire(long key) {
    Router current = router;
    return current.acquireLease(current.hash.hash(key));
  }

  /**
   * Returns a lease on a member whose value matches {@code eligible}, for example to retry on
   * another member. If every eligible member is at capacity, capacities are computed among the
   * eligible members only, so load alone never causes a failure.
   *
   * @param eligible must have no side effects; may be called with any value, any number of times
   * @throws NoMemberException if no available member matches {@code eligible}
   */
  public Lease<T> acquire(String key, Predicate<? super T> eligible) {
    Router current = router;
    return current.acquireLease(current.hash.hash(key), eligible);
  }

  /** As {@link #acquire(String, Predicate)}. */
  public Lease<T> acquire(byte[] key, Predicate<? super T> eligible) {
    Router current = router;
    return current.acquireLease(current.hash.hash(key, 0, key.length), eligible);
  }

  /** As {@link #acquire(String, Predicate)}. */
  public Lease<T> acquire(long key, Predicate<? super T> eligible) {
    Router current = router;
    return current.acquireLease(current.hash.hash(key), eligible);
  }

  /**
   * Returns the value that {@link #acquire(String)} would select now, without acquiring a lease.
   * For frameworks that may discard a selection; call {@link #acquireOn} when the request starts.
   *
   * @throws NoMemberException if no member is available
   */
  public T peek(String key) {
    Router current = router;
    return current.ring.getValue(current.selectMember(current.hash.hash(key)));
  }

  /** As {@link #peek(String)}, for {@link #acquire(String, Predicate)}. */
  public T peek(String key, Predicate<? super T> eligible) {
    Router current = router;
    return current.ring.getValue(current.selectMember(current.hash.hash(key), eligible));
  }

  /**
   * As {@link #peek(String, Predicate)}, but returns empty if no eligible member has spare
   * capacity, so that the caller can widen its choice, for example to other zones.
   *
   * @throws NoMemberException if no member is available
   */
  public Optional<T> tryPeek(String key, Predicate<? super T> eligible) {
    Router current = router;
    int index =
        current.findUnsaturated(
            current.hash.hash(key), i -> eligible.test(current.ring.getValue(i)));
    return index < 0 ? Optional.empty() : Optional.of(current.ring.getValue(index));
  }

  /**
   * Returns a lease on member {@code name}, or empty if the ring has no such member. Capacity is
   * not checked, so threads that {@linkplain #peek(String) peek} concurrently can each exceed it by
   * one lease.
   */
  public Optional<Lease<T>> acquireOn(String name) {
    Router current = router;
    return Optional.ofNullable(current.indexesByName.get(name)).map(current::acquireLeaseOn);
  }

  /** Routes new leases by {@code ring}. Open leases still count against their members, by name. */
  public synchronized void switchTo(ConsistentHash<T> ring) {
    router = new Router(ring);
  }

  /**
   * Returns an instance that routes by {@code ring} and shares this instance's factor, floor and
   * lease counts. A lease from either instance counts in both, by member name.
   */
  public BoundedLoad<T> withRing(ConsistentHash<T> ring) {
    return new BoundedLoad<>(ring, factor, floor, totalLeaseCount, leaseCountsByName);
  }

  /** Returns the ring that routes new leases. */
  public ConsistentHash<T> ring() {
    return router.ring;
  }

  /** Returns the number of open leases on member {@code name}, even if it has been removed. */
  public int openLeases(String name) {
    AtomicInteger leaseCount = findLeaseCount(name);
    return leaseCount == null ? 0 : leaseCount.get();
  }

  private @Nullable AtomicInteger findLeaseCount(String name) {
    WeakReference<AtomicInteger> reference = leaseCountsByName.get(name);
    return reference == null ? null : reference.get();
  }

  /**
   * One in-flight request, counted against a member until it is closed.
   *
   * @param <T> the type of the member's value
   */
  public static final class Lease<T> implements AutoCloseable {
    private final StripedLeaseCounter totalLeaseCount;
    private final int totalCell;
    private final AtomicInteger memberLeaseCount;
    private final Member member;
    private final T value;
    private final boolean spilled;
    private final AtomicBoolean closed = new AtomicBoolean();

    private Lease(
        StripedLeaseCounter totalLeaseCount,
        int totalCell,
        AtomicInteger memberLeaseCount,
        Member member,
        T value,
        boolean spilled) {
      this.totalLeaseCount = totalLeaseCount;
      this.totalCell = totalCell;
      this.memberLeaseCount = memberLeaseCount;
      this.member = member;
      this.value = value;
      this.spilled = spilled;
    }

    /** Returns the member that serves the request. */
    public Member member() {
      return member;
    }

    /** Returns the value of {@link #member}. */
    public T value() {
      return value;
    }

    /**
     * Returns whether the request overflowed to a fallback node because its preferred member, the
     * key's owner or first eligible member, was at capacity.
     */
    public boolean spilled() {
      return spilled;
    }

    /** Releases the lease. Thread-safe and idempotent. */
    @Override
    public void close() {
      if (!closed.getAndSet(true)) {
        memberLeaseCount.decrementAndGet();
        totalLeaseCount.decrement(totalCell);
      }
    }
  }
}
