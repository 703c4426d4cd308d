package dev.hashring.core;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.Circle;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A ring: maps keys to members, each of which has a caller-supplied value.
 *
 * <p>Each key has a <i>preference list</i> of the {@linkplain Member#takesKeys available} members,
 * which are those that are up and have a positive weight. The first is the key's <i>owner</i>, and
 * the others are its <i>fallback nodes</i>. Lookups return only available members, and throw {@link
 * NoMemberException} if there are none.
 *
 * <p>A ring is immutable, and lookups are lock-free. A change returns a new ring; a {@link
 * LiveRing} holds the current one. A {@code String} key is hashed as its UTF-8 bytes, and a {@code
 * long} key as its eight little-endian bytes. No argument may be null.
 *
 * <p>Lookup tables may be built lazily, once the call rate reaches a threshold. One lookup then
 * builds a table without blocking the others. Tables never affect results.
 *
 * <p>On the {@code slots} and {@code ring} circles, placement depends only on the set of members,
 * and changing one member moves keys only to or from that member.
 *
 * @param <T> the type of the members' values, which lookups return
 */
public final class ConsistentHash<T> {
  /** The maximum number of members in a ring. */
  public static final int MAX_MEMBERS = 65_535;

  private static final int MAX_MEMBERS_IN_STRING = 10;

  private final Placement placement;
  private final HashFunction hash;
  private final Circle circle;
  private final List<Member> members;
  private final Object[] values;

  /** If slow start has reduced weights, the ring with the configured ones, which selects shards. */
  private final @Nullable ConsistentHash<?> unrampedRing;

  // Not volatile: each is safely published through final fields, and a race only creates it twice.
  private @Nullable ReplicaLocator lazyReplicaLocator;
  private @Nullable ShuffleShardSelector lazyShardSelector;

  ConsistentHash(Placement placement, List<Member> members, Object[] values, Circle circle) {
    this(placement, members, values, circle, null);
  }

  private ConsistentHash(
      Placement placement,
      List<Member> members,
      Object[] values,
      Circle circle,
      @Nullable ConsistentHash<?> unrampedRing) {
    this.unrampedRing = unrampedRing;
    this.placement = placement;
    this.hash = placement.hash();
    this.circle = circle;
    this.members = members;
    this.values = values;
  }

  /** Returns a builder whose defaults are the {@code slots} circle and the XXH3 hash. */
  public static <T> RingBuilder<T> builder() {
    return new RingBuilder<>();
  }

  /** Returns the owner of {@code key}. */
  public T locate(String key) {
    return locateOwner(hash.hash(key));
  }

  /** Returns the owner of {@code key}. */
  public T locate(byte[] key) {
    return locateOwner(hash.hash(key, 0, key.length));
  }

  /** Returns the owner of the key that consists of {@code length} bytes from {@code offset}. */
  public T locate(byte[] bytes, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    return locateOwner(hash.hash(bytes, offset, length));
  }

  /** Returns the owner of {@code key}. */
  public T locate(long key) {
    return locateOwner(hash.hash(key));
  }

  /**
   * Returns the first value in the preference list of {@code key} that matches {@code eligible},
   * for example to retry on another member.
   *
   * @param eligible must have no side effects; may be called with any value, in any order and any
   *     number of times
   * @throws NoMemberException if no available member matches {@code eligible}
   */
  public T locate(String key, Predicate<? super T> eligible) {
    return locateEligible(hash.hash(key), eligible);
  }

  /** As {@link #locate(String, Predicate)}. */
  public T locate(byte[] key, Predicate<? super T> eligible) {
    return locateEligible(hash.hash(key, 0, key.length), eligible);
  }

  /** As {@link #locate(String, Predicate)}. */
  public T locate(long key, Predicate<? super T> eligible) {
    return locateEligible(hash.hash(key), eligible);
  }

  /**
   * Returns {@code count} distinct members for {@code key}, or all available members if fewer.
   *
   * <p>The owner is first, and a shorter list is a prefix of a longer one. A zone is not used again
   * until every zone that has an unused member has been used as often.
   *
   * @throws IllegalArgumentException if {@code count} is not positive
   */
  public List<T> replicas(String key, int count) {
    return listReplicas(hash.hash(key), count);
  }

  /** As {@link #replicas(String, int)}. */
  public List<T> replicas(byte[] key, int count) {
    return listReplicas(hash.hash(key, 0, key.length), count);
  }

  /** As {@link #replicas(String, int)}. */
  public List<T> replicas(long key, int count) {
    return listReplicas(hash.hash(key), count);
  }

  /**
   * As {@link #replicas(String, int)}, but fills {@code destination} instead of allocating a list.
   *
   * @return the number of elements written; the remaining elements are unchanged
   */
  public int replicas(String key, T[] destination) {
    return replicasAt(hash.hash(key), destination);
  }

  /** As {@link #replicas(String, Object[])}. */
  public int replicas(byte[] key, T[] destination) {
    return replicasAt(hash.hash(key, 0, key.length), destination);
  }

  /** As {@link #replicas(String, Object[])}. */
  public int replicas(long key, T[] destination) {
    return replicasAt(hash.hash(key), destination);
  }

  /** As {@link #replicas(String, Object[])}, for a {@code position} from {@link Placement#hash}. */
  public int replicasAt(long position, T[] destination) {
    return getReplicaLocator().findReplicas(position, values, destination);
  }

  /**
   * Returns the <i>shuffle shard</i> of {@code key}, such as a tenant: a ring of {@code size} of
   * this ring's members, with their values and the same hash and circle. Takes O(n) time.
   *
   * <p>Members are selected independently for each key, by weight and evenly over zones. Adding or
   * removing a member replaces at most one member of a shard, and the {@link #members} of a smaller
   * shard are a prefix of those of a larger one. A member that is down stays in its shards, marked
   * down. A member of weight 0 is in no shard; if fewer than {@code size} others exist, the shard
   * has all of them.
   *
   * @throws IllegalArgumentException if {@code size} is not positive
   * @throws NoMemberException if no member has a positive weight
   * @throws SettingException if the circle rejects the shard's members, as one whose options name
   *     other members may
   */
  public ConsistentHash<T> selectShuffleShard(String key, int size) {
    return createShard(getShardSelector().keyHash.hash(key), size);
  }

  /** As {@link #selectShuffleShard(String, int)}. */
  public ConsistentHash<T> selectShuffleShard(byte[] key, int size) {
    return createShard(getShardSelector().keyHash.hash(key, 0, key.length), size);
  }

  /** As {@link #selectShuffleShard(String, int)}. */
  public ConsistentHash<T> selectShuffleShard(long key, int size) {
    return createShard(getShardSelector().keyHash.hash(key), size);
  }

  /** Returns the owner of each key, in the order of {@code keys}. */
  public List<T> locateAll(List<String> keys) {
    return new IndexedValues<>(
        values, StringBatchLocator.findOwners(keys.toArray(String[]::new), hash, circle));
  }

  /** Returns the owner of each key, in the order of {@code keys}. */
  public List<T> locateAll(byte[][] keys) {
    char[] owners = new char[keys.length];
    for (int i = 0; i < keys.length; i++) {
      owners[i] = (char) circle.owner(hash.hash(keys[i], 0, keys[i].length));
    }
    return new IndexedValues<>(values, owners);
  }

  /** Returns the owner of each key, in the order of {@code keys}. */
  public List<T> locateAll(long[] keys) {
    char[] owners = new char[keys.length];
    for (int i = 0; i < keys.length; i++) {
      owners[i] = (char) circle.owner(hash.hash(keys[i]));
    }
    return new IndexedValues<>(values, owners);
  }

  /** Groups {@code keys} by owner in a new map, preserving their order, as for a multi-get. */
  public Map<T, List<String>> group(Collection<String> keys) {
    String[] keyArray = keys.toArray(String[]::new);
    char[] owners = StringBatchLocator.findOwners(keyArray, hash, circle);
    Map<T, List<String>> keysByOwner = new LinkedHashMap<>();
    for (int i = 0; i < keyArray.length; i++) {
      keysByOwner.computeIfAbsent(getValue(owners[i]), owner -> new ArrayList<>()).add(keyArray[i]);
    }
    return keysByOwner;
  }

  /**
   * Returns a ring in which member {@code name} has {@code value}. An absent member is added with
   * weight 1. If {@code value} is a {@link Member} named {@code name}, it also becomes the member.
   */
  public ConsistentHash<T> with(String name, T value) {
    int index = findIndex(name);
    if (value instanceof Member member && member.name().equals(name)) {
      return with(member, value);
    }
    return with(index < 0 ? Member.named(name) : members.get(index), value);
  }

  /** Returns a ring with {@code member} added, or replacing the member of the same name. */
  public ConsistentHash<T> with(Member member, T value) {
    int existingIndex = findIndex(member.name());
    int index = existingIndex < 0 ? values.length : existingIndex;
    Member[] newMembers = members.toArray(new Member[Math.max(values.length, index + 1)]);
    Object[] newValues = Arrays.copyOf(values, newMembers.length);
    newMembers[index] = member;
    newValues[index] = requireNonNull(value, "value");
    return deriveRing(List.of(newMembers), newValues);
  }

  /**
   * Returns a ring of exactly {@code members}, in that order, with the same hash and circle.
   *
   * <p>A member whose name and address are unchanged keeps its value, even if its weight, zone or
   * down state changes. {@code valueFactory} creates the other values, after {@code members} has
   * been validated. No value is closed; {@link LiveRing} does that.
   *
   * @throws SettingException if a name is duplicated, or the circle rejects {@code members}
   */
  public ConsistentHash<T> withMembers(
      Collection<Member> members, Function<? super Member, ? extends T> valueFactory) {
    List<Member> newMembers = List.copyOf(members);
    if (newMembers.equals(this.members)) {
      return this;
    }
    Set<String> names = new HashSet<>();
    for (Member member : newMembers) {
      if (!names.add(member.name())) {
        throw new SettingException(
            "nodes[" + names.size() + "].name", "the name \"" + member.name() + "\" is used twice");
      }
    }
    Circle newCircle = deriveCircle(newMembers);
    return new ConsistentHash<>(
        placement, newMembers, resolveValues(newMembers, valueFactory), newCircle);
  }

  /**
   * Returns a ring without member {@code name}.
   *
   * @throws IllegalArgumentException if there is no such member
   */
  public ConsistentHash<T> without(String name) {
    int index = requireIndex(name);
    List<Member> newMembers = new ArrayList<>(members);
    List<Object> newValues = new ArrayList<>(Arrays.asList(values));
    newMembers.remove(index);
    newValues.remove(index);
    return deriveRing(List.copyOf(newMembers), newValues.toArray());
  }

  /**
   * Returns a ring in which member {@code name} has {@code weight}.
   *
   * @throws IllegalArgumentException if there is no such member
   */
  public ConsistentHash<T> withWeight(String name, double weight) {
    return updateMember(name, member -> member.withWeight(weight));
  }

  /**
   * Returns a ring in which member {@code name} is marked down or up. While it is down, each of its
   * keys goes to that key's first fallback node; on {@code slots} and {@code ring}, no other key
   * moves.
   *
   * @throws IllegalArgumentException if there is no such member
   */
  public ConsistentHash<T> withDown(String name, boolean down) {
    return updateMember(name, member -> member.withDown(down));
  }

  /** Returns a ring that shares this circle, with {@code mapper} applied to each value in order. */
  public <R> ConsistentHash<R> map(Function<? super T, ? extends R> mapper) {
    Object[] newValues = values().stream().map(mapper).map(Objects::requireNonNull).toArray();
    return new ConsistentHash<>(placement, members, newValues, circle, unrampedRing);
  }

  /** Returns all members, including those that are down, in insertion order. */
  public List<Member> members() {
    return members;
  }

  /** Returns the members' values, in the order of {@link #members}. */
  public List<T> values() {
    return asUnmodifiableList(values);
  }

  /**
   * Returns 16 hexadecimal digits that are equal for two rings that give every key the same owner
   * and replicas, in any process and release. Addresses, values and options set to their defaults
   * do not affect it, nor does member order if the circle ignores it.
   *
   * @throws SettingException if the hash or the circle was supplied as an instance that its name
   *     and options do not identify
   */
  public String fingerprint() {
    return placement.computeFingerprint(members);
  }

  /** Returns the hash and circle settings. */
  public Placement placement() {
    return placement;
  }

  /**
   * Returns the circle, which maps positions from {@link Placement#hash} to indexes in {@link
   * #members}.
   */
  public Circle circle() {
    return circle;
  }

  /** Returns the circle, the hash and the first ten members, without addresses or values. */
  @Override
  public String toString() {
    List<String> listed =
        members.stream().limit(MAX_MEMBERS_IN_STRING).map(Changes::formatMember).toList();
    int omittedCount = members.size() - listed.size();
    String suffix = omittedCount == 0 ? "" : " and " + omittedCount + " more";
    return "ConsistentHash[" + placement + ", members " + listed + suffix + "]";
  }

  /** As {@link #withMembers}, with the members, placement and circle of {@code other}. */
  ConsistentHash<T> withPlacementOf(
      ConsistentHash<?> other, Function<? super Member, ? extends T> valueFactory) {
    return new ConsistentHash<>(
        other.placement, other.members, resolveValues(other.members, valueFactory), other.circle);
  }

  /** Returns a ring of {@code newMembers}, each of which keeps the value at its index. */
  ConsistentHash<T> withUpdatedMembers(List<Member> newMembers) {
    Object[] newValues = new Object[values.length];
    Arrays.setAll(newValues, i -> getRetainedValue(i, newMembers.get(i)));
    return deriveRing(newMembers, newValues);
  }

  /** Returns a ring of {@code rampedMembers}, with the values and shard membership of this one. */
  ConsistentHash<T> withRampedMembers(List<Member> rampedMembers) {
    return new ConsistentHash<>(
        placement, rampedMembers, values, deriveCircle(rampedMembers), this);
  }

  @SuppressWarnings("unchecked")
  T getValue(int memberIndex) {
    return (T) values[memberIndex];
  }

  /** Returns the first eligible member index in the preference list of {@code position}. */
  int findFirstEligible(long position, IntPredicate eligible) {
    int memberIndex = circle.standIn(position, eligible);
    if (memberIndex < 0) {
      throw NoMemberException.forNoEligibleMember(members);
    }
    return memberIndex;
  }

  private ConsistentHash<T> deriveRing(List<Member> newMembers, Object[] newValues) {
    return new ConsistentHash<>(placement, newMembers, newValues, deriveCircle(newMembers));
  }

  private Circle deriveCircle(List<Member> newMembers) {
    return newMembers.equals(members) ? circle : placement.createCircle(newMembers, circle);
  }

  private Object[] resolveValues(
      List<Member> newMembers, Function<? super Member, ? extends T> valueFactory) {
    Map<String, Integer> indexesByName = new HashMap<>(2 * values.length);
    for (int i = 0; i < values.length; i++) {
      indexesByName.put(members.get(i).name(), i);
    }
    Object[] newValues = new Object[newMembers.size()];
    for (int i = 0; i < newValues.length; i++) {
      Member member = newMembers.get(i);
      Integer oldIndex = indexesByName.get(member.name());
      newValues[i] =
          oldIndex != null && Objects.equals(members.get(oldIndex).address(), member.address())
              ? getRetainedValue(oldIndex, member)
              : requireNonNull(
                  valueFactory.apply(member), () -> "the value for \"" + member + "\" is null");
    }
    return newValues;
  }

  /** A value that is the member itself, as in a ring from a file, becomes {@code newMember}. */
  @SuppressWarnings("unchecked")
  private T getRetainedValue(int index, Member newMember) {
    return members.get(index).equals(values[index]) ? (T) newMember : getValue(index);
  }

  private T locateEligible(long position, Predicate<? super T> eligible) {
    return getValue(findFirstEligible(position, index -> eligible.test(getValue(index))));
  }

  private T locateOwner(long position) {
    return getValue(circle.owner(position));
  }

  private List<T> listReplicas(long position, int count) {
    if (count < 1) {
      throw new IllegalArgumentException("the replica count must be positive, not " + count);
    }
    Object[] replicas = new Object[Math.min(count, values.length)];
    int foundCount = getReplicaLocator().findReplicas(position, values, replicas);
    return asUnmodifiableList(
        foundCount == replicas.length ? replicas : Arrays.copyOf(replicas, foundCount));
  }

  private ReplicaLocator getReplicaLocator() {
    ReplicaLocator locator = lazyReplicaLocator;
    if (locator == null) {
      locator = new ReplicaLocator(circle, members);
      lazyReplicaLocator = locator;
    }
    return locator;
  }

  private ConsistentHash<T> createShard(long position, int size) {
    Integer[] indexes = getShardSelector().selectMemberIndexes(position, size);
    Member[] selectedMembers = new Member[indexes.length];
    Object[] shardValues = new Object[indexes.length];
    Arrays.setAll(selectedMembers, i -> members.get(indexes[i]));
    Arrays.setAll(shardValues, i -> values[indexes[i]]);
    List<Member> shardMembers = List.of(selectedMembers);
    return new ConsistentHash<>(
        placement, shardMembers, shardValues, placement.createCircle(shardMembers, null));
  }

  private ShuffleShardSelector getShardSelector() {
    ShuffleShardSelector selector = lazyShardSelector;
    if (selector == null) {
      selector =
          unrampedRing == null
              ? new ShuffleShardSelector(placement, members)
              : unrampedRing.getShardSelector();
      lazyShardSelector = selector;
    }
    return selector;
  }

  private ConsistentHash<T> updateMember(String name, UnaryOperator<Member> update) {
    int index = requireIndex(name);
    Member newMember = update.apply(members.get(index));
    return with(newMember, getRetainedValue(index, newMember));
  }

  private int requireIndex(String name) {
    int index = findIndex(name);
    if (index < 0) {
      throw new IllegalArgumentException("the ring has no member named \"" + name + "\"");
    }
    return index;
  }

  private int findIndex(String name) {
    for (int i = 0; i < values.length; i++) {
      if (name.equals(members.get(i).name())) {
        return i;
      }
    }
    return -1;
  }

  @SuppressWarnings("unchecked")
  private static <T> List<T> asUnmodifiableList(Object[] values) {
    return (List<T>) Collections.unmodifiableList(Arrays.asList(values));
  }
}
