package dev.hashring.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import dev.hashring.api.TagRule;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The {@code ketama} and {@code modula} distributions of twemproxy. */
@AutoService(CircleProvider.class)
public final class TwemproxyProvider extends CompatibleProvider {
  private static final String VERBATIM_NAMES = "verbatimNames";
  private static final String DISTRIBUTION = "distribution";
  private static final String KETAMA = "ketama";
  private static final String MODULA = "modula";

  /** This hash has 15 bits, so under ketama all keys fall on the first arc or two. */
  private static final String NARROW_HASH = KeyHash.CRC_32_TRUNCATED.name();

  /** Called by the service loader. */
  public TwemproxyProvider() {
    super(
        "twemproxy",
        KeyHash.FNV1A_64.withZeroForEmptyKey(),
        Stream.of(
                KeyHash.MD5,
                KeyHash.CRC_16,
                KeyHash.CRC_32_TRUNCATED,
                KeyHash.CRC_32A,
                KeyHash.HSIEH,
                KeyHash.JENKINS,
                KeyHash.FNV1_64,
                KeyHash.FNV1_32,
                KeyHash.FNV1A_32,
                KeyHash.ONE_AT_A_TIME,
                KeyHash.MURMUR2_32)
            .collect(Collectors.toMap(KeyHash::name, KeyHash::withZeroForEmptyKey)));
  }

  @Override
  public Set<String> options() {
    return Set.of(VERBATIM_NAMES, DISTRIBUTION);
  }

  @Override
  public TagRule tagRule(char open, char close) {
    return TagRule.between(open, close);
  }

  @Override
  public Map<String, ?> checkOptions(Options options) {
    boolean verbatim = options.flag(VERBATIM_NAMES, false);
    return isModula(options)
        ? Map.of(VERBATIM_NAMES, verbatim, DISTRIBUTION, MODULA)
        : Map.of(VERBATIM_NAMES, verbatim);
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    requirePositiveIntegerWeights(members);
  }

  @Override
  public List<Member> canonical(List<Member> members, Options options) {
    return sortActiveByName(members);
  }

  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    UnaryOperator<String> toLabelPrefix =
        options.flag(VERBATIM_NAMES, false) ? name -> name : Ketama::stripDefaultPort;
    Comparator<byte[]> shorterFirst =
        Comparator.<byte[]>comparingInt(bytes -> bytes.length)
            .thenComparing(Arrays::compareUnsigned);
    Comparator<Integer> byName =
        Comparator.comparing(
            i -> toLabelPrefix.apply(members.get(i).name()).getBytes(UTF_8), shorterFirst);
    if (isModula(options)) {
      int[] memberIndexes = ListOrder.sortActiveIndexes(members, byName);
      return new ModulaCircle(
          memberIndexes,
          Arrays.stream(memberIndexes).mapToLong(i -> (long) members.get(i).weight()).toArray());
    }
    Circle ketama =
        Ketama.createCircle(members, toLabelPrefix, Ketama.computeDigestCounts(members), byName);
    return hash.name().equals(NARROW_HASH) ? new SampledCircle(ketama) : ketama;
  }

  private static boolean isModula(Options options) {
    String distribution = options.text(DISTRIBUTION, KETAMA);
    if (!distribution.equalsIgnoreCase(KETAMA) && !distribution.equalsIgnoreCase(MODULA)) {
      throw options.refuse(DISTRIBUTION, "must be ketama or modula, not " + distribution);
    }
    return distribution.equalsIgnoreCase(MODULA);
  }

  /** Hides arcs whose lengths do not reflect their share of keys, so that analysis samples keys. */
  private record SampledCircle(Circle circle) implements Circle {
    @Override
    public int owner(long position) {
      return circle.owner(position);
    }

    @Override
    public int standIn(long position, IntPredicate eligible) {
      return circle.standIn(position, eligible);
    }
  }
}
