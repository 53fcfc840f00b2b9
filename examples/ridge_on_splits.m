% Ridge regression on every split that `mlbench splits --out splits` wrote. Runs in MATLAB and Octave.
files = dir(fullfile('splits', '*', '*', 'data.mat'));
for i = 1:numel(files)
    data = load(fullfile(files(i).folder, 'data.mat'));
    X = [full(data.X_train), ones(size(data.X_train, 1), 1)];
    W = (X' * X + eye(size(X, 2))) \ (X' * (2 * data.Y_train - 1));
    scores = [full(data.X_test), ones(size(data.X_test, 1), 1)] * W;
    predictions = scores > 0;
    save(fullfile(files(i).folder, 'result.mat'), 'scores', 'predictions', '-v7');
end
