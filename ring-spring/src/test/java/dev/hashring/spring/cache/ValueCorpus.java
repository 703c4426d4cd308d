package dev.hashring.spring.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.Hashtable;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kotlin.Pair;
import kotlin.Unit;
import kotlin.collections.CollectionsKt;
import kotlin.collections.MapsKt;
import kotlin.ranges.IntRange;
import org.springframework.cache.support.NullValue;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpStatus;
import org.springframework.security.core.userdetails.User;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.LinkedMultiValueMap;

/** Values of the types that applications cache. */
@SuppressWarnings({"serial", "JavaUtilDate", "JdkObsolete", "UnusedVariable", "deprecation"})
final class ValueCorpus {
  private ValueCorpus() {}

  static class Account {
    private boolean locked = true;

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    private Long id = 7L;

    @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
    private String note = "write only";

    @JsonFormat(pattern = "yyyy-MM-dd HH:mm")
    private LocalDateTime created = LocalDateTime.parse("2020-01-02T03:04:05.000006");

    private transient int loginCount = 3;

    @JsonIgnore
    public boolean isLocked() {
      return locked;
    }
  }

  static final class ShadowingAccount extends Account {
    private final String note = String.valueOf(1);
  }

  static final class Money {
    final long cents;

    Money(long cents) {
      this.cents = cents * 100;
    }
  }

  /** The shape of Lombok's {@code @Value @Builder} and of a Kotlin data class. */
  static final class Product {
    private final String name;
    private final List<String> tags;
    private final HttpStatus untrustedEnum = HttpStatus.valueOf(410);

    private Product(String name, List<String> tags) {
      this.name = requireNonNull(name);
      this.tags = tags;
    }
  }

  record Primitives(boolean z, byte b, char c, short s, int i, long l, float f, double d) {}

  @SuppressWarnings("ArrayRecordComponent")
  record Basket(List<String> items, int[] counts) {
    Basket {
      items = new ArrayList<>(items);
      counts = counts.clone();
    }
  }

  static final class ResultList extends ArrayList<String> {
    int total;

    ResultList(int total) {
      this.total = total;
      add("from the constructor");
    }

    @Override
    public boolean add(String element) {
      total++;
      return super.add(element + "!");
    }
  }

  static final class LruMap extends LinkedHashMap<String, Integer> {
    final int maxSize;

    LruMap(int maxSize) {
      super(4, 0.75f, true);
      this.maxSize = maxSize;
      Stream.of("a", "b", "c").forEach(key -> put(key, 1));
    }

    @Override
    protected boolean removeEldestEntry(Map.Entry<String, Integer> eldest) {
      return size() > maxSize;
    }
  }

  static Stream<Object> listValues() {
    ZonedDateTime ambiguous = ZonedDateTime.parse("2020-10-25T02:30+02:00[Europe/Paris]");
    PageRequest request = PageRequest.of(2, 1, Sort.by(Sort.Order.desc("name").ignoreCase()));
    Set<String> keySet = ConcurrentHashMap.newKeySet();
    keySet.add("a");
    Map<String, Object> row = new LinkedCaseInsensitiveMap<>();
    row.put("ID", 1);
    return Stream.of(
        new Account(),
        new ShadowingAccount(),
        new Money(5),
        new Product("tea", List.of("hot")),
        new Primitives(
            true, (byte) -1, '\uD83D', (short) -2, -3, Long.MIN_VALUE, -0f, Double.MIN_VALUE),
        new Basket(List.of("a"), new int[] {1}),
        new ResultList(40),
        new PageImpl<>(List.of(new Money(1)), request, 9),
        Page.empty(),
        new PageImpl<>(List.of("a")),
        new SliceImpl<>(List.of(new Money(1)), request, true),
        User.withUsername("ada")
            .password("{noop}made-up")
            .roles("B", "A")
            .accountLocked(true)
            .build(),
        NullValue.INSTANCE,
        row,
        new LinkedMultiValueMap<>(Map.of("a", List.of(1))),
        new Pair<>(1, "a"),
        Unit.INSTANCE,
        new IntRange(1, 3),
        CollectionsKt.emptyList(),
        MapsKt.emptyMap(),
        CollectionsKt.listOf(1, 2),
        CollectionsKt.build(CollectionsKt.createListBuilder()),
        "\uD83D lone surrogate \0",
        new BigDecimal("1.00"),
        new BigDecimal("-1E+400"),
        MathContext.DECIMAL32,
        Timestamp.valueOf("1960-01-02 03:04:05.123456789"),
        new java.sql.Date(5),
        new java.sql.Time(6),
        new Date(7),
        ambiguous.withLaterOffsetAtOverlap(),
        ambiguous.toOffsetDateTime(),
        ambiguous.toOffsetDateTime().toOffsetTime(),
        Instant.MIN,
        Instant.MAX,
        LocalDate.MIN,
        LocalTime.MAX,
        LocalTime.NOON,
        Year.of(-5),
        YearMonth.of(-5, 1),
        MonthDay.of(2, 29),
        Period.of(-1, 2, -3),
        Duration.ofNanos(-1),
        ZoneOffset.ofTotalSeconds(-1),
        ChronoUnit.DAYS,
        GregorianCalendar.from(ambiguous),
        TimeZone.getTimeZone("Asia/Tokyo"),
        UTF_8,
        Locale.forLanguageTag("zh-Hant-TW-u-nu-hanidec"),
        new Locale("en_US"),
        Locale.ROOT,
        Currency.getInstance("EUR"),
        Pattern.compile("a", Pattern.DOTALL),
        BitSet.valueOf(new long[] {5}),
        String.class,
        OptionalLong.of(1),
        OptionalInt.empty(),
        Optional.of(Optional.empty()),
        new AtomicLong(2),
        new Money[] {new Money(1), null},
        new int[][] {{1}, {}},
        new byte[0],
        new char[] {'a'},
        new List<?>[] {List.of()},
        EnumSet.noneOf(DayOfWeek.class),
        EnumSet.of(RandomValues.Suit.SPADES),
        new EnumMap<>(DayOfWeek.class),
        new EnumMap<>(Map.of(DayOfWeek.MONDAY, 1)),
        new HashMap<>(Collections.singletonMap(null, null)),
        keySet,
        new LinkedList<>(List.of(1)),
        new ArrayDeque<>(List.of(2, 1)),
        new PriorityQueue<>(List.of(2, 1)),
        new CopyOnWriteArrayList<>(List.of(1)),
        new ConcurrentSkipListMap<>(Map.of(1, 2)),
        new Hashtable<>(Map.of(1, 2)),
        List.of(),
        List.of(1),
        List.of(1, 2, 3),
        Stream.of(1, null).toList(),
        Set.of(1, 2, 3),
        Map.of(1, 2),
        Map.of(1, 2, 3, 4),
        Map.entry(1, 2),
        Collections.emptyList(),
        Collections.singleton(null),
        Collections.emptySortedMap(),
        Collections.unmodifiableList(new ArrayList<>(List.of(1))),
        Collections.unmodifiableList(List.of(1)),
        Collections.unmodifiableSet(EnumSet.of(DayOfWeek.MONDAY)),
        Collections.synchronizedList(new LinkedList<>(List.of(1))),
        Collections.synchronizedMap(new HashMap<>(Map.of(1, 2))),
        Collections.unmodifiableCollection(new HashMap<>(Map.of(1, 2)).values()),
        new TreeSet<>(Comparator.<String>reverseOrder()));
  }
}
