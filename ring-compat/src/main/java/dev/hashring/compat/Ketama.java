package dev.hashring.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.Circle;
import dev.hashring.api.Member;
import dev.hashring.api.PointCircle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import org.apache.commons.codec.digest.DigestUtils;

/** The ketama ring of Last.fm: each MD5 digest of {@code prefix-index} gives four points. */
final class Ketama {
  /** The number of digests of a server of average weight. */
  static final int DIGESTS_PER_SERVER = 40;

  private static final int POINTS_PER_DIGEST = 4;
  private static final String DEFAULT_PORT = ":11211";

  private Ketama() {}

  static Circle createCircle(
      List<Member> members,
      UnaryOperator<String> toLabelPrefix,
      ToIntFunction<Member> digestCounts,
      Comparator<Integer> tieBreaker) {
    MessageDigest md5 = DigestUtils.getMd5Digest();
    return PointCircle.of(
        members,
        Integer.SIZE,
        i ->
            computePoints(
                md5,
                toLabelPrefix.apply(members.get(i).name()),
                digestCounts.applyAsInt(members.get(i))),
        tieBreaker);
  }

  /**
   * Divides digests by weight among the members that are up, in single precision as the C code
   * does.
   */
  static ToIntFunction<Member> computeDigestCounts(List<Member> members) {
    List<Member> upMembers = members.stream().filter(member -> !member.down()).toList();
    float totalWeight = (float) upMembers.stream().mapToDouble(Member::weight).sum();
    return member ->
        (int) ((float) member.weight() / totalWeight * DIGESTS_PER_SERVER * upMembers.size());
  }

  static String stripDefaultPort(String name) {
    return name.endsWith(DEFAULT_PORT)
        ? name.substring(0, name.length() - DEFAULT_PORT.length())
        : name;
  }

  private static long[] computePoints(MessageDigest md5, String labelPrefix, int digestCount) {
    long[] points = new long[digestCount * POINTS_PER_DIGEST];
    for (int i = 0; i < digestCount; i++) {
      ByteBuffer digest =
          ByteBuffer.wrap(md5.digest((labelPrefix + "-" + i).getBytes(UTF_8)))
              .order(ByteOrder.LITTLE_ENDIAN);
      for (int wordIndex = 0; wordIndex < POINTS_PER_DIGEST; wordIndex++) {
        points[i * POINTS_PER_DIGEST + wordIndex] = Integer.toUnsignedLong(digest.getInt());
      }
    }
    return points;
  }
}
