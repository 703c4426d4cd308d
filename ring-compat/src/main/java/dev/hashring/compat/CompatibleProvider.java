package dev.hashring.compat;

import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.api.TagRule;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Provides a circle that reproduces another program, and rejects settings that the program lacks.
 */
abstract class CompatibleProvider implements CircleProvider {
  private final String name;
  private final Map<String, KeyHash> hashes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final KeyHash defaultHash;

  /** The keys of {@code hashes} are the program's names for them. */
  CompatibleProvider(String name, KeyHash defaultHash, Map<String, KeyHash> hashes) {
    this.name = name;
    this.defaultHash = defaultHash;
    this.hashes.putAll(hashes);
    hashes.values().forEach(hash -> this.hashes.put(hash.name(), hash));
    this.hashes.put(defaultHash.name(), defaultHash);
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final HashFunction hash(
      @Nullable String hashName, Function<String, HashFunction> installed) {
    if (hashName == null) {
      return defaultHash;
    }
    KeyHash hash = hashes.get(hashName);
    if (hash == null) {
      throw SettingException.unknown("hash", name + " hash", hashName, hashes.keySet());
    }
    return hash;
  }

  @Override
  public final HashFunction hash(HashFunction function) {
    throw new SettingException(
        "hash",
        "the %s circle supports only its own hashes; select one by name, not as the function \"%s\""
            .formatted(name, function.name()));
  }

  /** Accepts only the delimiters that the program always uses, if it has any. */
  @Override
  public TagRule tagRule(char open, char close) {
    String fixedTag = getDefaultHashTag();
    if (fixedTag == null) {
      throw new SettingException("hashTag", name + " has no hash tags; remove \"hashTag\"");
    }
    if (open != fixedTag.charAt(0) || close != fixedTag.charAt(1)) {
      throw new SettingException(
          "hashTag",
          "%s always uses the hash tag \"%s\", not \"%c%c\"; remove \"hashTag\""
              .formatted(name, fixedTag, open, close));
    }
    return TagRule.between(open, close);
  }

  /** Returns the canonical form for a circle that ignores order and members that take no keys. */
  static List<Member> sortActiveByName(List<Member> members) {
    return members.stream().filter(Member::takesKeys).sorted(Member.BY_NAME).toList();
  }

  final void requireIntegerWeights(List<Member> members) {
    rejectWeights(
        members,
        weight -> weight != (int) weight,
        "requires integer weights up to " + Integer.MAX_VALUE);
  }

  /** Also rejects weight 0, which the program either rejects or treats as 1. */
  final void requirePositiveIntegerWeights(List<Member> members) {
    requireIntegerWeights(members);
    rejectWeights(
        members,
        weight -> weight == 0,
        "has no weight 0; set the weight that it uses, and \"down\": true to drain a node");
  }

  /** Rejects the first invalid weight. The message is the program's name and {@code reason}. */
  final void rejectWeights(List<Member> members, DoublePredicate isInvalid, String reason) {
    for (int i = 0; i < members.size(); i++) {
      Member member = members.get(i);
      if (isInvalid.test(member.weight())) {
        throw new SettingException(
            "nodes[" + i + "].weight",
            "%s %s (node \"%s\" has weight %s)"
                .formatted(name, reason, member.name(), member.weight()));
      }
    }
  }
}
