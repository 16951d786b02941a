import java.util.TreeMap;
import java.util.stream.IntStream;

/** Generated code, garbage, and the faults that the JVM turns into exceptions. */
public class Threads {
    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static long churn(int seed) {
        TreeMap<Integer, String> names = new TreeMap<>();
        long sum = 0;
        for (int i = 0; i < 500_000; i++) {
            try {
                sum += names.put(i * seed % 5003, "n" + i).length();
            } catch (NullPointerException absent) {
                sum++;
            }
        }
        try {
            return overflow(0);
        } catch (StackOverflowError expected) {
            return sum;
        }
    }

    public static void main(String[] arguments) {
        System.out.println(IntStream.range(1, 9).parallel().mapToLong(Threads::churn).sum());
    }
}
