package tarn.spark;

/** Why a scan must go on without tarn. The message is for the user, and holds no token. */
final class CannotPlanException extends Exception {
    private static final long serialVersionUID = 1L;

    CannotPlanException(String message) {
        super(message);
    }
}
