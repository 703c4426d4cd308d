package dev.hashring.spring.cache;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.serializers.DefaultSerializers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.URI;
import java.nio.charset.Charset;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.BitSet;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The serializers of the JDK's value types. Each is selected by exact class. Kryo's own are used
 * where they lose nothing; they drop a locale's script, and the offset of an ambiguous local time.
 */
@SuppressWarnings("JavaUtilDate") // The dates are the user's.
final class JdkValueSerializers {
  private static final Map<Class<?>, Serializer<?>> SERIALIZERS = new HashMap<>();
  private static final Set<Class<?>> IMMUTABLE_TYPES;

  static {
    Kryo defaults = new Kryo();
    defaults.setRegistrationRequired(false);
    Consumer<Class<?>> useDefault = type -> SERIALIZERS.put(type, defaults.getSerializer(type));
    Stream.of(
            String.class,
            Boolean.class,
            Character.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            BigInteger.class,
            BigDecimal.class,
            Currency.class,
            Instant.class,
            Duration.class,
            Period.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetTime.class,
            OffsetDateTime.class,
            Year.class,
            YearMonth.class,
            MonthDay.class,
            ZoneOffset.class,
            ZoneId.of("UTC").getClass(),
            OptionalInt.class,
            OptionalLong.class,
            OptionalDouble.class)
        .forEach(useDefault);
    SERIALIZERS.put(UUID.class, new DefaultSerializers.UUIDSerializer());
    SERIALIZERS.put(Pattern.class, new DefaultSerializers.PatternSerializer());
    add(URI.class, URI::toString, URI::create);
    add(MathContext.class, MathContext::toString, MathContext::new);
    add(Locale.class, JdkValueSerializers::splitLocale, JdkValueSerializers::joinLocale);
    add(
        ZonedDateTime.class,
        time -> new Object[] {time.toLocalDateTime(), time.getOffset(), time.getZone()},
        parts ->
            ZonedDateTime.ofStrict(
                (LocalDateTime) parts[0], (ZoneOffset) parts[1], (ZoneId) parts[2]));
    IMMUTABLE_TYPES = new HashSet<>(SERIALIZERS.keySet());

    Stream.of(
            boolean[].class,
            byte[].class,
            char[].class,
            short[].class,
            int[].class,
            long[].class,
            float[].class,
            double[].class)
        .forEach(useDefault);
    add(Date.class, Date::getTime, Date::new);
    add(java.sql.Date.class, Date::getTime, java.sql.Date::new);
    add(Time.class, Date::getTime, Time::new);
    add(Timestamp.class, Timestamp::toInstant, Timestamp::from);
    add(BitSet.class, BitSet::toLongArray, BitSet::valueOf);
    add(StringBuilder.class, StringBuilder::toString, StringBuilder::new);
    add(AtomicBoolean.class, AtomicBoolean::get, AtomicBoolean::new);
    add(AtomicInteger.class, AtomicInteger::get, AtomicInteger::new);
    add(AtomicLong.class, AtomicLong::get, AtomicLong::new);
    add(
        GregorianCalendar.class,
        JdkValueSerializers::splitCalendar,
        JdkValueSerializers::joinCalendar);
    add(
        TimeZone.getTimeZone("UTC").getClass(),
        JdkValueSerializers::getZoneId,
        TimeZone::getTimeZone);
  }

  private static final Serializer<?> CHARSET =
      ConvertingSerializer.<Charset, String>of(Charset::name, Charset::forName);

  private JdkValueSerializers() {}

  static @Nullable Serializer<?> find(Class<?> type) {
    return Charset.class.isAssignableFrom(type) ? CHARSET : SERIALIZERS.get(type);
  }

  /** Returns whether instances of {@code type} are values, whose identity need not be kept. */
  static boolean isImmutable(Class<?> type) {
    return IMMUTABLE_TYPES.contains(type) || Enum.class.isAssignableFrom(type);
  }

  private static <T, S> void add(
      Class<? extends T> type, Function<T, S> toState, Function<S, T> fromState) {
    SERIALIZERS.put(type, ConvertingSerializer.of(toState, fromState));
  }

  /** A locale from a constructor need not have a well-formed language tag. */
  private static String[] splitLocale(Locale locale) {
    String[] tag = {locale.toLanguageTag()};
    return joinLocale(tag).equals(locale)
        ? tag
        : new String[] {locale.getLanguage(), locale.getCountry(), locale.getVariant()};
  }

  @SuppressWarnings("deprecation") // Locale.of needs Java 19.
  private static Locale joinLocale(String[] parts) {
    return parts.length == 1
        ? Locale.forLanguageTag(parts[0])
        : new Locale(parts[0], parts[1], parts[2]);
  }

  private static String getZoneId(TimeZone zone) {
    if (!TimeZone.getTimeZone(zone.getID()).equals(zone)) {
      throw new UncacheableValueException("a TimeZone was modified; use a java.time.ZoneId");
    }
    return zone.getID();
  }

  private static Object[] splitCalendar(GregorianCalendar calendar) {
    return new Object[] {
      calendar.getTimeZone(), calendar.getGregorianChange(), calendar.isLenient(),
      calendar.getFirstDayOfWeek(), calendar.getMinimalDaysInFirstWeek(), calendar.getTime()
    };
  }

  private static GregorianCalendar joinCalendar(Object[] parts) {
    GregorianCalendar calendar = new GregorianCalendar((TimeZone) parts[0]);
    calendar.setGregorianChange((Date) parts[1]);
    calendar.setLenient((Boolean) parts[2]);
    calendar.setFirstDayOfWeek((Integer) parts[3]);
    calendar.setMinimalDaysInFirstWeek((Integer) parts[4]);
    calendar.setTime((Date) parts[5]);
    return calendar;
  }
}
