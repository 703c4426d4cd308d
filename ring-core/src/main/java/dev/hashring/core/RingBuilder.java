package dev.hashring.core;

import static java.util.Objects.requireNonNull;

import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.SettingException;
import dev.hashring.core.plugin.Plugins;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Collects the members and settings of a {@link ConsistentHash}. Not thread-safe.
 *
 * <p>An invalid setting is rejected with a {@link SettingException}: by its setter, or by {@link
 * #build} if its validity depends on a plugin.
 *
 * @param <T> the type of the members' values, which lookups return
 */
public final class RingBuilder<T> {
  private final Map<String, Member> members = new LinkedHashMap<>();
  private final List<T> values = new ArrayList<>();
  private final Map<String, Object> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Object> hashOptions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private String circleName = "slots";
  private @Nullable CircleProvider circle;
  private @Nullable String hashName;
  private @Nullable HashFunction hash;
  private @Nullable String hashTag;
  private @Nullable Plugins plugins;

  RingBuilder() {}

  /**
   * Adds a member of weight 1. If {@code value} is a {@link Member} named {@code name}, it is added
   * as the member.
   */
  public RingBuilder<T> add(String name, T value) {
    return add(toMember(name, value), value);
  }

  static Member toMember(String name, Object value) {
    return value instanceof Member member && member.name().equals(name)
        ? member
        : Member.named(name);
  }

  /** Adds {@code member}, whose name must be unique in the ring. */
  public RingBuilder<T> add(Member member, T value) {
    requireNonNull(value, "value");
    if (members.putIfAbsent(member.name(), member) != null) {
      throw new SettingException(
          "nodes[" + values.size() + "].name", "the name \"" + member.name() + "\" is used twice");
    }
    values.add(value);
    return this;
  }

  /** Selects the hash by name. The default is the circle's: {@code xxh3} for built-in circles. */
  public RingBuilder<T> hash(String name) {
    hashName = requireNonNull(name, "name");
    hash = null;
    return this;
  }

  /**
   * Uses {@code function} without plugin discovery. The ring can be written to a file, or shared
   * through a store's servers, only if the installed hash of that name is the same function.
   */
  public RingBuilder<T> hash(HashFunction function) {
    HashFunction.checkBits(function.bits());
    hash = function;
    return this;
  }

  /**
   * Sets one of the hash's options, such as the {@code seed} of {@code xxh3}, to a number, a
   * boolean or a string.
   */
  public RingBuilder<T> hashOption(String name, Object value) {
    hashOptions.put(name, requireNonNull(value, "value"));
    return this;
  }

  /** Selects the circle by name. The default is {@code slots}. */
  public RingBuilder<T> circle(String name) {
    circleName = requireNonNull(name, "name");
    circle = null;
    return this;
  }

  /** Uses {@code provider} without plugin discovery. */
  public RingBuilder<T> circle(CircleProvider provider) {
    circle = requireNonNull(provider, "provider");
    return this;
  }

  /** Sets one of the circle's options to a number, a boolean, a string or a {@code Map} of them. */
  public RingBuilder<T> option(String name, Object value) {
    options.put(name, requireNonNull(value, "value"));
    return this;
  }

  /**
   * Hashes only the part of a string or byte key between the {@code delimiters}, if the key has
   * one.
   *
   * @param delimiters two printable ASCII characters, usually <code>"{}"</code>
   */
  public RingBuilder<T> hashTag(String delimiters) {
    if (!delimiters.matches("[ -~]{2}")) {
      throw new SettingException(
          "hashTag",
          "hashTag must be two printable ASCII characters such as \"{}\", not \""
              + delimiters
              + "\"");
    }
    hashTag = delimiters;
    return this;
  }

  /** Resolves names in {@code plugins}, not the {@linkplain Plugins#installed installed} ones. */
  public RingBuilder<T> plugins(Plugins plugins) {
    this.plugins = requireNonNull(plugins, "plugins");
    return this;
  }

  /**
   * Builds the ring, which may be empty.
   *
   * @throws dev.hashring.core.plugin.PluginException if a plugin cannot be loaded
   */
  public ConsistentHash<T> build() {
    Plugins availablePlugins = plugins == null ? Plugins.installed() : plugins;
    CircleProvider provider = circle == null ? availablePlugins.circle(circleName) : circle;
    Options circleOptions = new Options("options", options);
    circleOptions.requireOnly(provider.options());
    PluginIdentity circleIdentity =
        PluginIdentity.ofName("circle", provider.name(), provider.checkOptions(circleOptions));
    if (circle != null) {
      circleIdentity =
          circleIdentity.withInstance(provider, () -> availablePlugins.circle(provider.name()));
    }

    HashFunction keyHash =
        applyHashOptions(hash == null ? provider.hash(hashName, availablePlugins::hash) : hash);
    Options nonDefaultOptions = Placement.getNonDefaultOptions(keyHash);
    PluginIdentity hashIdentity =
        PluginIdentity.ofName("hash", keyHash.name(), nonDefaultOptions.asMap());
    if (hash != null) {
      hashIdentity =
          hashIdentity.withInstance(
              keyHash, () -> availablePlugins.hash(keyHash.name()).withOptions(nonDefaultOptions));
    }
    HashFunction positionHash = hash == null ? keyHash : provider.hash(keyHash);
    String delimiters = hashTag == null ? provider.getDefaultHashTag() : hashTag;
    return build(
        new Placement(
            provider, circleIdentity, circleOptions, positionHash, hashIdentity, delimiters));
  }

  /** Returns {@code function} with its options overridden by {@code hashOptions}. */
  private HashFunction applyHashOptions(HashFunction function) {
    if (hashOptions.isEmpty()) {
      return function;
    }
    Options overrides = new Options(Placement.HASH_OPTIONS, hashOptions);
    overrides.requireOnly(function.options().keySet());
    return function.withOptions(Placement.getNonDefaultOptions(function).overriddenBy(overrides));
  }

  ConsistentHash<T> build(Placement placement) {
    List<Member> memberList = List.copyOf(members.values());
    return new ConsistentHash<>(
        placement, memberList, values.toArray(), placement.createCircle(memberList, null));
  }
}
