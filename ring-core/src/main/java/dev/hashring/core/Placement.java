package dev.hashring.core;

import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.api.TagRule;
import dev.hashring.core.circle.ShardKeyHash;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The settings that, with the members, determine where a ring places a key: the hash function, the
 * circle, their options and the hash tag. Immutable.
 */
public final class Placement {
  static final String HASH_OPTIONS = "hashOptions";

  private final CircleProvider provider;
  private final PluginIdentity circleIdentity;
  private final Options options;
  private final HashFunction hash;
  private final PluginIdentity hashIdentity;
  private final @Nullable String hashTag;
  private final @Nullable TagRule tagRule;
  private final HashFunction keyHash;

  Placement(
      CircleProvider provider,
      PluginIdentity circleIdentity,
      Options options,
      HashFunction hash,
      PluginIdentity hashIdentity,
      @Nullable String hashTag) {
    this.provider = provider;
    this.circleIdentity = circleIdentity;
    this.options = options;
    this.hash = hash;
    this.hashIdentity = hashIdentity;
    this.hashTag = hashTag;
    tagRule = hashTag == null ? null : provider.tagRule(hashTag.charAt(0), hashTag.charAt(1));
    keyHash = applyTagRule(hash);
  }

  /** Returns the name of the circle. */
  public String circle() {
    return provider.name();
  }

  /**
   * Returns the function from a key to its position. It applies hash tags, and has the name of the
   * configured hash.
   */
  public HashFunction hash() {
    return keyHash;
  }

  /** Returns the circle's options, as configured. */
  public Options options() {
    return options;
  }

  /** Returns the hash's options that differ from their defaults. */
  public Options hashOptions() {
    return getNonDefaultOptions(hash);
  }

  /** Returns the two hash tag delimiters, or null if the entire key is always hashed. */
  public @Nullable String hashTag() {
    return hashTag;
  }

  /** Returns whether this placement and {@code other} hash the same part of every key. */
  public boolean sharesTagsWith(Placement other) {
    return Objects.equals(tagRule, other.tagRule);
  }

  /**
   * Returns whether this placement and {@code other} give every key the same position, so that
   * their arcs are comparable.
   */
  public boolean sharesPositionsWith(Placement other) {
    // A circle may wrap the hash in a mixing step, or substitute its own with the same name.
    return hasSameHash(other) && hash.getClass() == other.hash.getClass() && sharesTagsWith(other);
  }

  /**
   * Returns whether this placement and {@code other} have the same hash, circle, options and hash
   * tag, and therefore place keys identically for any members. An option set to its default counts
   * as absent. Instances supplied to a builder match if they are equal, or of the same class with
   * no configurable state.
   */
  public boolean placesLike(Placement other) {
    return hasSameHash(other) && hasSameCircle(other) && Objects.equals(hashTag, other.hashTag);
  }

  /**
   * Checks that another process could rebuild this placement from its names and options.
   *
   * @throws SettingException if the hash or the circle was supplied as an instance that differs
   *     from the installed plugin with that name
   */
  public void requireInstalled() {
    hashIdentity.requireInstalled();
    circleIdentity.requireInstalled();
  }

  /**
   * Checks that members can be marked down, so that a caller that needs failover can fail fast.
   *
   * @throws SettingException unless the circle {@linkplain CircleProvider#allowsDown allows} that
   */
  public void requireFailover() {
    if (!provider.allowsDown()) {
      throw new SettingException(
          "circle",
          "the circle \""
              + circle()
              + "\" cannot route around a member that fails; \"slots\" can, but places keys differently");
    }
  }

  /**
   * Returns a ring of {@code members} with this placement. Each member is its own value.
   *
   * @throws SettingException if a name is duplicated, or the circle rejects {@code members}
   */
  public ConsistentHash<Member> ringOf(List<Member> members) {
    RingBuilder<Member> builder = new RingBuilder<>();
    members.forEach(member -> builder.add(member, member));
    return builder.build(this);
  }

  @Override
  public String toString() {
    return circle()
        + " circle, "
        + hash.name()
        + " hash"
        + (hashIdentity.getOptions().isEmpty() ? "" : " " + hashOptions().asMap());
  }

  /** Implements {@link ConsistentHash#fingerprint}. */
  String computeFingerprint(List<Member> members) {
    return Fingerprint.computeDigest(circleIdentity, hashIdentity, hashTag, toCanonical(members));
  }

  /** Returns whether {@code other} has the same hash function and hash options. */
  boolean hasSameHash(Placement other) {
    return hashIdentity.isSameAs(other.hashIdentity);
  }

  /** Returns whether {@code other} has the same circle and circle options. */
  boolean hasSameCircle(Placement other) {
    return circleIdentity.isSameAs(other.circleIdentity);
  }

  /** Normalizes the properties of {@code members} that the circle ignores, such as order. */
  List<Member> toCanonical(List<Member> members) {
    return provider.canonical(members, options);
  }

  static Options getNonDefaultOptions(HashFunction hash) {
    Map<String, ?> defaults = hash.withOptions(new Options(HASH_OPTIONS, Map.of())).options();
    Map<String, ?> options = new HashMap<>(hash.options());
    options.entrySet().removeAll(defaults.entrySet());
    return new Options(HASH_OPTIONS, options);
  }

  /** Returns the function from a key to the position of its shuffle shard. */
  HashFunction createShardKeyHash() {
    return applyTagRule(new ShardKeyHash(hash));
  }

  /** Returns whether the circle accepts a member of {@code weight} beside one of weight 1. */
  boolean acceptsWeight(double weight) {
    try {
      provider.checkMembers(
          List.of(Member.named("a:1"), Member.named("b:1").withWeight(weight)), options);
      return true;
    } catch (SettingException rejection) {
      return false;
    }
  }

  /** Creates the circle for {@code members}, incrementally from {@code previous} if possible. */
  Circle createCircle(List<Member> members, @Nullable Circle previous) {
    if (members.size() > ConsistentHash.MAX_MEMBERS) {
      throw new SettingException(
          "nodes",
          "a ring has at most " + ConsistentHash.MAX_MEMBERS + " members, not " + members.size());
    }
    if (!provider.allowsDown()) {
      requireAllUp(members);
    }
    provider.checkMembers(members, options);
    if (members.stream().noneMatch(Member::takesKeys)) {
      return new EmptyCircle(members);
    }
    return previous == null || previous instanceof EmptyCircle
        ? provider.create(members, hash, options)
        : provider.change(previous, members, hash, options);
  }

  private HashFunction applyTagRule(HashFunction function) {
    return hashTag == null || tagRule == null
        ? function
        : new TaggedHash(function, tagRule, hashTag.charAt(0));
  }

  private void requireAllUp(List<Member> members) {
    for (int i = 0; i < members.size(); i++) {
      if (members.get(i).down()) {
        throw new SettingException(
            "nodes[" + i + "].down",
            "node \""
                + members.get(i).name()
                + "\" is marked down, but no node can be down on the circle \""
                + circle()
                + "\", which has no failover");
      }
    }
  }
}
